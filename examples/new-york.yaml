# The study of Kennedy et al. (2006): 15 New York landmarks, in the Flickr photos that
# are tagged with them. Their web search no longer exists, so Wikimedia Commons stands in, and
# today's photos are not theirs: expect other figures.
# Copy this file into an empty folder as study.yaml, fill in `contact`, and run there:
#     FLICKR_API_KEY=... search-or-label run --cores 4
# Their labels are not included. `search-or-label label` makes your own.

photos:
  source: flickr
  per_concept: 2500  # they had about 38,000 photos in all
concepts:
  - bronx-whitestone bridge
  - brooklyn bridge
  - chrysler building
  - columbia university
  - name: empire state building
    description: the building itself, and not the view from it
  - flatiron building
  - george washington bridge
  - grand central
  - guggenheim
  - metropolitan museum of art
  - queensboro bridge
  - statue of liberty
  - times square
  - verrazano narrows bridge
  - world trade center
web:
  source: commons
  contact:  # your e-mail address, which Wikimedia requires of every program that calls it
spaces: [color, texture, edge]
learner: paper
free_models: [search]
