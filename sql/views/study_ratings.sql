-- Rating studies: a row per participant, trial, model and rank.
-- A song that two models listed was rated once, and has a row for each.
SELECT s.name AS study, CASE WHEN p.imported THEN p.key ELSE p.pseudonym END AS participant,
       j.trial, j.cues, j.model, j.rank, j.song_key, j.rating, p.simulated,
       j.position, p.excluded, p.pseudonym
FROM studies s
JOIN participants p ON p.study_id = s.id
JOIN judgements j ON j.participant_id = p.id
