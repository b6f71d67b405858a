# Your own photos, with training images from Wikimedia Commons. No key and no labels are needed.
# Copy this file beside your photos folder as study.yaml, fill in `contact`, and run there:
#     search-or-label run --cores 4

photos: photos/
concepts:
  - beach
  - dog
  - {name: birthday cake, description: a whole cake or a slice of one}
  - {name: snow, query: snowy landscape}
web:
  source: commons
  contact:          # your e-mail address, which Wikimedia requires of every program that calls it
  max_results: 300  # a quicker first look; if you raise it later, only the rest is fetched
budget_hours: 1
