SELECT f.run_id, f.model, w.signal, w.importance, w.term, w.context, w.weight
FROM weights w
JOIN fits f ON f.id = w.fit_id
