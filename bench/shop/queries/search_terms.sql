-- Superset: a word cloud with a custom dimension, an ILIKE filter and a HAVING clause.
SELECT lower(search_term) AS term, COUNT(*) AS count
FROM events
WHERE search_term ILIKE '%wireless%'
GROUP BY lower(search_term)
HAVING (COUNT(*) > 10)
ORDER BY count DESC, term ASC
LIMIT 100;
