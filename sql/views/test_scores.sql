-- Each tested playlist's or listener's own score, for each model of a run.
SELECT f.run_id, f.model, f.params, s.unit, s.source, s.key, s.k, s.ndcg, s.rmse, s.f1
FROM (
    SELECT fit_id, 'playlist' AS unit, playlist_source AS source, playlist_key AS key, k, ndcg, rmse, f1
    FROM playlist_scores
    UNION ALL
    SELECT fit_id, 'listener', listener_source, listener_key, k, ndcg, rmse, f1
    FROM listener_scores
) s
JOIN fits f ON f.id = s.fit_id
