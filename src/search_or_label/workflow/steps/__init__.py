"""The rules' entry points: each reads files, calls the science, and writes files.

A rule calls the function of its own name. A job imports only the module that has it.
"""

RULES = {
    "download": ("download", "account_for_downloads"),
    "features": ("prepare", "extract_features", "import_features"),
    "embeddings": ("fetch_weights", "embed_photos", "embed_tiles", "embed_names"),
    "catalogue": ("build_catalogue", "screen_web", "list_skipped"),
    "models": ("fit_basis", "train_free_models", "train_models"),
    "tags": ("assess_tags", "measure_models"),
    "gain": ("compute_predictors", "collect_predictors", "fit_gain", "recommend"),
    "simulate": (
        *("forecast_hours", "draw_sample", "simulate_method", "collect_simulations"),
        *("vary_parameter", "collect_sweep"),
    ),
    "budget": ("simulate_budget",),
    "report": ("write_report", "write_simulation_report", "plot_budget"),
}
