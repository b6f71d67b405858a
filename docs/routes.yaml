# What each route does. write_reference.py adds its inputs from the app, and writes
# reference/routes.md.

Labelling:
  GET /api/task: |
    The annotator's task, which stays the same until it is answered. `after` asks for the one after that id, and `concept` for
    that concept alone. `review` names a concept to review, which `again` starts over. With `kind=machine`, the pages go through
    every photo and concept outside the budget, and the answers are [a machine's](../guide/labelling.md#let-a-machine-answer).

    | Field | Meaning |
    |---|---|
    | `id`, `concept`, `images` | The question |
    | `mode` | `browse`, `tag` or `done` |
    | `purpose` | `probe`, `model`, `complete`, `review`, `audit`, `count`, `machine`, or `check` for a random page of a batch |
    | `present`, `unsure` | What the page shows before it is touched: the labels that stand now |
    | `version`, `draft` | Which answer stands, or 0; the marks to go on from |
    | `suggestions`, `notes` | Likely keywords; why a review shows a photo |
    | `stacks` | For each photo whose answer also counts for other shots of its burst: it, and those. A random sample's pages have none |
    | `crops` | By photo id, the box to show in its place, where the concept is [too small for a thumbnail](../guide/small-things.md) |
    | `boxes` | Those that were sent with the draft, or with the answer that stands |
    | `reason` | With `done`: `finished`, `budget_spent`, `no_longer_pays`, `reviewed`, `proved`, `out_of_reach`, `counted`, or `others_at_work`, after which more may come |
    | `detail` | How an audit or a count ended, in words |
    | `offer` | After a proof, the further `answers` that should pay and the `tags` that they should add, or null |
  GET /api/task/previous: |
    The task that they answered last, or `before` that id. Its answer stands until it is changed or undone.
  GET /api/task/{task_id}: That task, with what stands now.
  POST /api/task/{task_id}: |
    Answers with photo ids when browsing, and concept names when tagging. The reply comes once it is `saved`, and a `repeated`
    answer counts once. With the task's `version`, a stale write gets 409. `shown` repeats the task's `present` and `unsure`:
    only marks that differ from them can overrule a later answer. `boxes` has, by photo id, the part that an answer is about: a yes
    says that it is there, and a no only that it is not in that part. Send the `crops` that you showed. Only a task for the `model` takes a no with a box. Replies with its `action`.
  POST /api/task/{task_id}/draft: Keeps marks that are not yet an answer.
  POST /api/task/{task_id}/undo: Undoes the actions that answer it, and makes the task current again.
  POST /api/carry-on: Keeps asking past the budget, or takes up an audit's `offer`.
  GET /api/progress: |
    - Of the goal: `share_done`, `seconds_spent`, `seconds_left`, `seconds_saved` against tagging, `photos_finished`, and the `people` at work.
    - Of the annotator: `own_seconds`, `own_timings`, `can_undo`, whether their `task` was `handed_on`, and whether another
      `browser` uses their name (`name_elsewhere`).
    - `concepts`: each one's `name`, `answered`, `found`, `ap` and `quality`.
    - `count`: while the tasks are for one, as from `GET /api/count` but for its groups.
  GET /api/examples: Up to four `examples`, each a picture's `uri` and its `source`.

Looking and correcting:
  GET /api/photo: An upright JPEG. `size` is `small`, `large` or `original`, `time` picks a clip's keyframe, and `crop=x,y,w,h` a part.
  GET /api/region: |
    Where the concept is likeliest in a photo, or where a person has said it is. Like every box, it has `x`, `y`, `w` and `h` as shares
    of the upright photo from its top left corner, and `time` for a clip. With nothing to go by, it is the whole photo. `crop` is the box
    that a grid should show, or null.
  GET /api/keyframes: A clip's `times`, and the `best` for that concept.
  GET /api/photos: |
    The `images` that have features and match the [query](queries.md) `where`, and their `total`. A mistake in it is a 422, whose `detail`
    ends in the query and a line of carets. With `stacked=true`, each [stack](../guide/photos.md#bursts) comes once, by its first photo that matches.
    Then `total` counts the entries and `photos` the photos in them, and `stacks` has, for each entry with more than one, the matching ids, itself first.
  GET /api/filters: |
    What a query can choose from: `folders` and `cameras`, each with its `name` and `count`, and the `first_date` and `last_date`.
    A folder's count takes in its subfolders. Of more than 2,000 folders, the deepest are left out.
  GET /api/photo/tags: In `concepts`, each one's `concept`, `score`, `chance`, `source`, `label`, what people `said` and `denied_in_part`.
  GET /api/search: |
    The `images` and `scores` for either a `text` or a photo id, best first. The id may [name a part](../guide/small-things.md#point-at-it).
    Clips add `times`. With `boxes=true`, a space with regions adds `boxes` and `crops`. `where` and `stacked` are as for `/api/photos`.
  GET /api/tags: |
    `images`, `scores`, `sources`, `labels`, `said` and `total`, best first. `view` is `finds`, `cut`, `misses`, `said` or `all`.
    `image`, which can be repeated, asks for those photos instead. `denied_in_part` says of each whether all that is known is a no to a crop.
    `where` and `stacked` are as for `/api/photos`.
  POST /api/labels: |
    Corrects the labels of some photo ids, which outranks other answers. `withdrawn` takes photos back to not judged, whoever had
    answered, but for the labels file and `examples`. `retracted` takes back only this annotator's answers. `seen` names those that were looked at and left as they were. They get no label, but
    [tell how common the errors are](../methods/quality.md#corrections-are-no-sample). If the tags may have changed since they were
    shown, `seen_tagged` names those of them that were shown as tagged. `boxes` is as for a task. Replies with its `action`.
    Each photo is taken to have been looked at. For a selection, use `/api/batches`.
  POST /api/batches: |
    Tags the `photos`, or with `present: false` untags them, as [a batch](../guide/labelling.md#batches). They are up to 100,000: some `images`, or
    all that match the query `where`, `but` for some. With `is_new`, the same action adds the concept. Replies with its `action` and the number of `photos`.
  GET /api/quality: |
    `concepts` has the rows of [the quality table](../guide/quality.md). Unless one `concept` is asked for, `overview` sums them up:

    | Field | Meaning |
    |---|---|
    | `tags`, `precision`, `recall` | Of all tags together |
    | `checked` | The same three, of the concepts that answers have checked |
    | `guessed`, `caveat` | How many concepts are not checked yet, and the same in words |
    | `next_step`, `advice` | What to do next, and the same in words |
    | `promise` | The one that is still to be proved, or else `proved` |
    | `proved`, `proof` | The promise that holds, and what it covers and leaves out |
    | `unproved` | Why the latest audit proves nothing, if it has failed or has been undone |
    | `audit` | While tasks belong to one: its `promise`, a `report` in words, an `offer`, and its `outcome` (`open`, `proved` or `out_of_reach`) |

Undoing:
  GET /api/actions: |
    The `actions` of everybody, or of one `annotator`, the latest first. For an annotator, `undo` and `redo` are those that are next
    in line. A request that makes, undoes or redoes an action may carry the header `Idempotency-Key`, of 8 to 100 letters, digits and
    hyphens. However often it is then sent, it counts once.

    | Field | Meaning |
    |---|---|
    | `id`, `annotator`, `at`, `text` | Which, by whom, when in UTC, and in words |
    | `kind` | `page`, `review`, `correction`, `batch`, `import`, `vocabulary`, or for a concept `add`, `edit` or `remove` |
    | `task` | The one that a page or a review answers |
    | `undone`, `undone_by` | Whether it has been taken back, and by whom |
  POST /api/actions/{action_id}/undo: |
    Takes back that action and nothing else, and replies with it. The id `latest` means the annotator's last one, or gets 404. A change to a concept
    gets 409 where a later one stands in the way; the next `latest` then goes past it.
  POST /api/actions/{action_id}/redo: Puts it back in its old place, so later answers still outrank it. A page that has been saved again gets 409.

The study:
  GET /: The page. This route also takes the token as `?token=`.
  GET /api/study: |
    - Its `name`, its `goal`, an audit's `promise`, the `query` and `within` of what it is `counting`, and whether any features are `ready`.
    - Its `id`. A request whose header `Study` has another one gets 421.
    - The numbers of `photos` and `photos_to_come`, whether search `reads_text`, and whether the model `has_tiles`.
    - `concepts`, each with `name`, `description`, `looks_for`, `former_names`, `aliases`, and the `path` that it is exported under.
    - The `other_keywords` that people have typed.
    - For the page: the view to `start` with, `clip_suffixes`, `idle_seconds` and `abandon_minutes`.
    - `generation`, which rises when the photos, settings or goal change. The progress and the run have it too.
  POST /api/concepts: Adds a concept to `study.yaml`. Its `examples` are photo ids. One that was removed comes back as it was.
  PATCH /api/concepts: |
    Renames or describes one. It keeps what the model `looks_for`, unless that is given; empty means the name.
    A name that has labels of its own gets 409.
  DELETE /api/concepts: Removes one. A term of the vocabulary gets 409.
  GET /api/suggestions: |
    The `suggestions` that the study lacks, the commonest first, each with its `name`, `path`, estimated `count` and a few `images`; and `groups`
    of similar photos that no term fits. Without a space that `reads_text`, there are only groups. The first call can take minutes.
    With `wait=false` it replies at once, and says whether they are `ready`.
  POST /api/suggestions: Keeps some of them as concepts, in one `action`. `kept` has the names that were new. If none was, the action is null.
  POST /api/vocabulary: |
    Checks a keyword list, whose `content` is in Base64, saves it in the study's folder without overwriting anything, and sets `vocabulary`.
    Replies with the `action`, the `file` and the number of `terms`. An undo takes back the setting, and leaves the file.
  POST /api/run: Starts a run.
  GET /api/run: |
    `running`, `share_done`, its last `line`, `failure` and `warnings`. `behind` is true if the files in
    `results/` are out of date. `pending` says what the tags lack until [a run](../guide/runs.md) ends.
    `revision` changes with every action and every change of the study.
  GET /api/tiles: "`advice` is null unless tiles should pay. It has the `space`, the `tiles`, the `seconds` they take, the small `concepts`, and a `text`."
  POST /api/tiles: Gives that space so many `tiles` in `study.yaml`, and starts a run.
  GET /api/audit: The `outlook` of such an audit in words. It begins none.
  POST /api/audit: Turns the tasks into [an audit](../guide/audit.md). With neither a `precision` nor a `recall`, the precision is 0.95. `warnings` says what still needs a run.
  DELETE /api/audit: Goes back to labelling. The audit keeps its answers, and can be taken up again.
  GET /api/count: |
    [The count](../guide/counts.md) of a `query`.

    | Field | Meaning |
    |---|---|
    | `count`, `count_low`, `count_high`, `answers` | Of all photos. Until it is `checked`, the count is that of the tags, and its ends are null |
    | `groups`, `further_groups` | The same and the `group`, for the 2,000 largest; how many more there are |
    | `course` | The same at up to 60 points of the sample |
    | `answers_left`, `seconds_left`, `can_ask` | What it should take to come `within` that share, or null past 20,000 photos; whether any photo is left to ask about |
    | `finding`, `outlook` | Both in words |
  POST /api/count: Turns the tasks into the sample for a `query`, until its interval is `within` that share of the count.
  DELETE /api/count: Goes back to labelling, as does asking for a task about one `concept`. The sample stays.
  POST /api/export: |
    Writes into `exports/`: for all photos, or for those in `photos`, under names of their own. The format `folder` writes no copies there.
    Replies with the `files`, the number of the `export`, and in words their `content`, `proof`, `warnings` and `advice`.
  GET /api/download: |
    One of those `files`. Sidecars and copies come as a ZIP archive, which is made while it is sent.
    With `export`, it gets 409 if a later export has taken that name. A `ticket` may stand in for the token.
  POST /api/download/ticket: A `ticket` for a link to that download, which is good once, and for a minute.
