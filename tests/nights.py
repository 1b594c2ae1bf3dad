from jobs.night.run import run_night
from jobs.serving.recommend import Request, RequestHandler
from jobs.settings import Settings
from tests.sql import column


def night(database, models="noisy_bayes", *, force=False, settings=None, **options):
    config = Settings(**settings or {}).with_run(models=models, **options)
    return run_night(database, config, force=force)


def songs_for(database, playlist, view="served_recommendations"):
    query = f"SELECT song_key FROM {view} WHERE playlist_key = :key ORDER BY model, rank"
    return column(database, query, key=playlist)


def asked_for(database, playlist):
    return [
        s.song_key for s in RequestHandler(database, Settings()).recommend(Request(key=playlist))
    ]


def shown_runs(database, view="current_recommendations"):
    return column(database, f"SELECT DISTINCT run_id FROM {view} ORDER BY 1")
