-- Completion studies: a row per participant, trial and song of its library.
-- Those who took part here go by their pseudonyms. The analysis leaves out the `excluded`.
SELECT s.name AS study, CASE WHEN p.imported THEN p.key ELSE p.pseudonym END AS participant,
       c.trial, c.cues, c.song_key, c.level, c.chosen, p.simulated,
       c.position, p.excluded, p.pseudonym
FROM studies s
JOIN participants p ON p.study_id = s.id
JOIN choices c ON c.participant_id = p.id
