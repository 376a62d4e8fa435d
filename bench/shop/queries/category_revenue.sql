-- Metabase: purchases by month and by a column of the product, through an implicit join.
SELECT "products__via__product_id"."category" AS "products__via__product_id__category",
       DATE_TRUNC('month', "events"."occurred_at") AS "occurred_at",
       SUM("events"."amount") AS "sum", AVG("events"."quantity") AS "avg"
FROM "events"
LEFT JOIN "products" AS "products__via__product_id"
    ON "events"."product_id" = "products__via__product_id"."id"
WHERE ("events"."type" = CAST('purchase' AS "event_type"))
  AND ("events"."occurred_at" >= timestamp with time zone '2025-01-01 00:00:00.000+01:00')
GROUP BY "products__via__product_id"."category", DATE_TRUNC('month', "events"."occurred_at")
ORDER BY "products__via__product_id"."category" ASC,
         DATE_TRUNC('month', "events"."occurred_at") ASC;
