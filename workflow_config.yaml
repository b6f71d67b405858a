# The demo study, which runs when no --configfile is given. A study of your own replaces this file
# entirely, and needs only the settings that it changes. Paths are relative to the study's folder.
# docs/reference/settings.md lists them all.

# --- The demo's inputs and its question. By default, no input is set. ---

# A folder, searched recursively, such as `photos: photos/`. The demo's is drawn into demo/.
photos: {source: synthetic}
# Folders and files to leave out, such as ["scans/**", "*_thumb.jpg"].
exclude: []
# Whether clips are tagged too, each by its best keyframe.
videos: false
# A Lightroom keyword list, a plain list or a table; or general, which is built in.
vocabulary:
# Without a `vocabulary`, defaults to those in `labels`, else the folders in `web.folder`.
concepts:
  - name: balloon
    description: a hot-air balloon  # what counts, for the person who labels
    query: hot-air balloon          # what to search the web for; defaults to the name
    synonyms: []                    # other words for it
    path: []                        # its place among keywords, such as [Aircraft, balloon]
    tags: [airship]                 # rough tags besides the name and its plural
    former_names: []                # names under which it was labelled earlier
    parent:                         # a concept that it is a kind of
    examples: []                    # photo ids, which count as labelled, or folders of pictures
    frequency:                      # the share of photos that you expect it on, such as 0.3
  - bird
  - fence
  - kite
  - sun
  - tent
  - tower
  - tree
# Where training images come from. Without it there is no search model.
web:
  source: folder            # or one or more of commons (the default), openverse, flickr, searxng, urls
  folder: demo/web          # for `folder`: holds <concept>/* and, optionally, _background/*
  file:                     # for `urls`: a table of concept,url
  contact:                  # your e-mail address or page, sent in the User-Agent
  base_url: {}              # a source's address, if not the usual one
  max_results: 1000         # the most links tried for a concept
  licences: []              # such as [cc0, by]; empty means any
  allow_private: false      # follow image links to private addresses
  requests_per_second: 20   # the most that one host is sent
  connections_per_host: 4   # the most requests open to one host
  timeout_seconds: 20       # the deadline for one whole download
  max_megabytes: 20         # the size at which a download is abandoned
# Rough tags. `tags: tags.csv` is short for the file alone.
tags:
  file: demo/tags.csv  # a table of image,tag or image,caption
  folders: false       # take the words in folder names as tags
  keywords: false      # take XMP and IPTC keywords as tags
# A table of labels: image,concept[,present].
labels: demo/labels.csv
# Whether an unlisted photo is absent: true, or the folders or photos for which it is (default false).
labels_complete: true
# What labelling is compared with (default [search, tag, zero_shot]). [search] is the paper's question.
free_models: [search]

# --- Everything else, at its default. ---

# Sets of concepts of which every photo shows exactly one, such as [[day, night]]; or at most one.
one_of: []
at_most_one_of: []
# stand exports a settled label as it is; weigh goes by who gave it, and by the models.
answers: stand
# How photos become features.
# Also histogram, edge_position, dinov2, siglip, {name: x, model: ...} or {name: x, file: x.parquet}.
spaces: [color, texture, edge]
# What runs a pretrained model: auto, cpu, cuda or mps.
device: auto
# tuned learns from all the evidence; paper is the method of Kennedy et al.
learner: tuned
# The hours of labelling that you can spend on better tags, in total.
budget_hours: 2
# The seconds that each labelling action takes. Leave this out to have them measured as you label.
timings:
  t_f: 6.8  # think of one keyword and type it
  t_s: 5.6  # take in a photo before tagging it
  t_p: 1.4  # mark a photo that shows the concept being browsed
  t_n: 0.2  # pass over a photo that does not
# How complete labelling is simulated.
simulation:
  max_photos: 20000  # a larger collection is sampled
  sweep: false       # also vary each of Yan et al.'s parameters from 0.5 to 2 times
  errors:            # of the simulated annotator, in `snakemake budget` too
    miss_rate: 0           # the share of a concept's photos that it passes over
    false_rate: 0          # the share of the others that it marks
    on_hard_photos: false  # whether it errs more on photos that look like the other kind
  hybrid_paper:      # their Algorithm 1
    batch_size: 50               # the fewest candidates that are worth browsing
    rho: 1                       # the kernel is exp(-rho * squared distance)
    penalty: 1                   # the weight of the squared norm in the risk
    negatives_per_positive: 0.5  # tagged photos without a keyword that its model learns from
    min_examples: 3              # of each class, before a keyword is browsed; 0 is the literal start
    newton_steps: 30             # the most steps for one weight
    refit: false                 # fit all weights again each time that the examples double
    frequency_from: judged       # or tagged: the photos that a keyword's frequency comes from
# How `snakemake budget` simulates spending hours.
budget:
  max_photos: 12000  # a larger collection is sampled
# How the labelling page behaves.
labelling:
  page_size: 24       # the most photos in one grid
  idle_seconds: 30    # the clock stops after this long without input
  abandon_minutes: 5  # a person's tasks then go to someone else
# How each concept's threshold is chosen, in exports, the page and quality.csv.
export:
  precision:      # the share of a model's tags that should be right; by default, the best F1
  recall:         # the share of a concept's photos that must have its tag; needs a confidence
  thresholds: {}  # your own, by concept
  confidence:     # such as 0.95: makes those a promise, which an audit must back
  each_concept: false  # whether that promise is about every concept, or all tags together
# How many top-ranked photos the overlap and dynamic recall predictors compare.
agreement_depth: 100
# The photos that one job decodes or embeds. A change applies to photos added after it.
shard_size: 1000
# Fixes every sample and fold.
seed: 0
