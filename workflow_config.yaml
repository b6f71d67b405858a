# The demo study, which runs when no --configfile is given. A study of your own replaces this file
# entirely, and needs only the settings that it changes. Paths are relative to the study's folder.

# --- Inputs. These point at the demo; by default they are not set. ---

# A folder, searched recursively, such as `photos: photos/`. The demo's is drawn into demo/.
photos: {source: synthetic}
# Defaults to the concepts in `labels`, else the folders in `web.folder`.
concepts:
  - name: balloon
    description: a hot-air balloon  # what counts, for the person who labels
    query: hot-air balloon          # what to search the web for; defaults to the name
    tags: [airship]                 # rough tags besides the name and its plural
    former_names: []                # names under which it was labelled earlier
  - bird
  - fence
  - kite
  - sun
  - tent
  - tower
  - tree
# Where training images come from. Without it there is no search model.
web:
  source: folder
  folder: demo/web
# A table of rough tags: image,tag.
tags: demo/tags.csv
# A table of labels: image,concept[,present].
labels: demo/labels.csv
# Whether an unlisted photo is absent: true, or the folders or photos for which it is (default false).
labels_complete: true

# --- Everything else, at its default. ---

# Also histogram, edge_position, dinov2, siglip, {name: x, model: ...} or {name: x, file: x.parquet}.
spaces: [color, texture, edge]
# tuned learns from all the evidence; paper is the method of Kennedy et al.
learner: tuned
# What labelling is compared with; [search] is the paper's question.
free_models: [search, tag, zero_shot]
# The hours of labelling that you can spend.
budget_hours: 2
# The seconds that each labelling action takes.
timings:
  t_f: 6.8  # think of one keyword and type it
  t_s: 5.6  # take in a photo before tagging it
  t_p: 1.4  # mark a photo that shows the concept being browsed
  t_n: 0.2  # pass over a photo that does not
# How many top-ranked photos the overlap and dynamic recall predictors compare.
agreement_depth: 100
# The photos that one job decodes or embeds. A change applies to photos added after it.
shard_size: 1000
# Fixes every sample and fold.
seed: 0
