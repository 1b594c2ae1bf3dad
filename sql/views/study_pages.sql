-- A row per page that a participant has answered, or per question where the page asked any.
SELECT s.name AS study, p.pseudonym AS participant, p.condition,
       t.step, t.kind, t.subject, t.seconds, t.clicks, a.question, a.answer, a.correct,
       p.simulated, p.excluded, t.model, t.other_model
FROM studies s
JOIN participants p ON p.study_id = s.id
JOIN steps t ON t.participant_id = p.id
LEFT JOIN answers a ON a.participant_id = p.id AND a.step = t.step
WHERE t.answered_at IS NOT NULL
