-- A web shop in 2024 and 2025. Row counts are those at scale 10; workload.py lists the indexes.

CREATE TYPE plan AS ENUM ('free', 'plus', 'premium', 'business');
CREATE TYPE order_status AS ENUM ('pending', 'shipped', 'delivered', 'returned', 'cancelled');
CREATE TYPE event_type AS ENUM
    ('page_view', 'search', 'product_view', 'add_to_cart', 'checkout', 'purchase');

-- 1 million
CREATE TABLE users (
    id uuid NOT NULL,
    email text NOT NULL,
    signed_up_at timestamptz NOT NULL,
    plan plan NOT NULL,
    country varchar(2) NOT NULL,
    birth_date date,
    newsletter boolean NOT NULL
);

-- 100,000
CREATE TABLE products (
    id integer NOT NULL,
    name text NOT NULL,
    category text NOT NULL,
    brand text NOT NULL,
    price numeric(10,2) NOT NULL,
    discontinued boolean NOT NULL
);

-- 3 million
CREATE TABLE orders (
    id bigint NOT NULL,
    user_id uuid NOT NULL,
    placed_at timestamptz NOT NULL,
    shipped_at timestamptz,
    status order_status NOT NULL,
    total numeric(12,2) NOT NULL,
    tax_rate numeric NOT NULL,
    coupon text
);

-- 50 million, in about 9 million sessions
CREATE TABLE events (
    id bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    session_id uuid NOT NULL,
    user_id uuid,                -- NULL for a visitor who has not logged in
    type event_type NOT NULL,
    product_id integer,          -- from product_view on
    quantity integer,            -- from add_to_cart on
    amount numeric,              -- likewise; with up to two decimals, as JSON delivers it
    load_ms integer NOT NULL,
    scroll_depth double precision,
    is_bot boolean NOT NULL,
    country varchar(2) NOT NULL,
    device text NOT NULL,
    path text NOT NULL,
    referrer text,               -- only at the start of a session
    search_term text,
    properties jsonb NOT NULL    -- browser, and in some sessions utm_source or experiment.checkout
) PARTITION BY RANGE (occurred_at);

DO $$
DECLARE
    month timestamp;
BEGIN
    FOR month IN SELECT generate_series(timestamp '2024-01-01', '2025-12-01', '1 month') LOOP
        EXECUTE format('CREATE TABLE %I PARTITION OF events FOR VALUES FROM (%L) TO (%L)',
                       to_char(month, '"events_"YYYY_MM'),
                       month AT TIME ZONE 'UTC', (month + '1 month') AT TIME ZONE 'UTC');
    END LOOP;
END
$$;
