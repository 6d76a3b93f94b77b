-- `nano_usd` includes the reservations of calls that are running, or whose cost never became known.
CREATE TABLE spend (
    day TEXT, model TEXT, nano_usd INTEGER NOT NULL, calls INTEGER NOT NULL DEFAULT 1,
    tokens_in INTEGER NOT NULL DEFAULT 0, tokens_out INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (day, model)
) WITHOUT ROWID;
