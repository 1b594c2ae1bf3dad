-- Side-by-side questions: a row per participant and trial. `preferred` is NULL for "no preference".
SELECT s.name AS study, p.pseudonym AS participant,
       c.trial, c.cues, c.left_model, c.right_model, c.preferred, p.simulated, p.excluded
FROM studies s
JOIN participants p ON p.study_id = s.id
JOIN preferences c ON c.participant_id = p.id
