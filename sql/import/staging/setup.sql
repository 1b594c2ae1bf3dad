-- The tables that staging fills, and the macros that the other scripts share.

CREATE TABLE settings (
    source VARCHAR,
    only_source BOOLEAN,  -- Whether the user named it.
    low DOUBLE,  -- The rating scale, if one is known.
    high DOUBLE,
    shared_source VARCHAR,
    date_order VARCHAR,
    all_are_libraries BOOLEAN,
    sync BOOLEAN,
    max_key_length INTEGER,
    max_rating INTEGER,
    max_plays INTEGER,
    max_lengths MAP(VARCHAR, INTEGER),
    details VARCHAR[]  -- The columns in which an unreadable value does not make its row bad.
);

CREATE TABLE streams (
    stream INTEGER, kind VARCHAR, stream_name VARCHAR, names_playlists BOOLEAN,
    has_whole_playlists BOOLEAN, exported_at VARCHAR, is_in_memory BOOLEAN,
    listener VARCHAR  -- Whose the rows are, unless they say.
);

-- Gains a text column for each canonical column that some stream has.
CREATE TABLE cells (stream INTEGER, line BIGINT, fault VARCHAR);

CREATE TABLE listener_details (
    key VARCHAR, age INTEGER, gender VARCHAR, occupation VARCHAR, zip_code VARCHAR
);

-- With `sync`, an empty cell clears a value in the columns of `clearable`. That is a variable and not
-- a setting, because DuckDB would take longer to plan the subqueries than to run a small import. Use
-- it in tables and not in views, as a query that is streamed sees no variables.
CREATE MACRO is_cleared(column_name) AS
    list_contains(getvariable('clearable')::VARCHAR[], column_name);
-- What is to be stored: the given value or, unless its column is cleared, the stored one.
CREATE MACRO updated(column_name, given, stored) AS
    if(is_cleared(column_name), given, coalesce(given, stored));

-- Most cells begin and end with a visible ASCII character, which is far quicker to see.
CREATE MACRO trimmed(cell) AS if(
    ascii(cell) BETWEEN 33 AND 126 AND ascii(right(cell, 1)) BETWEEN 33 AND 126,
    cell,
    nullif(regexp_replace(cell, '^[\s\pZ]+|[\s\pZ]+$', '', 'g'), '')
);

-- For numbers and dates only: as a key or a name, NA is as good as any other.
CREATE MACRO unless_absent(cell) AS
    if(lower(cell) IN ('na', 'n/a', '#n/a', 'nan', 'null', 'none', '\n', '-'), NULL, cell);

CREATE MACRO whole_number(cell) AS
    try_cast(regexp_extract(cell, '^\+?(\d+)(?:[.,]0{0,2})?$', 1) AS BIGINT);

-- A comma is a decimal comma, except in the likes of 1,234, which could as well be thousands.
CREATE MACRO may_be_thousands(cell) AS regexp_full_match(cell, '[+-]?[1-9]\d{0,2},\d{3}');
CREATE MACRO decimal_number(cell) AS
    if(may_be_thousands(cell), NULL, try_cast(translate(cell, ',−', '.-') AS DOUBLE));

-- A stored alias `former:KEY` finds its song in a lookup, and must never become the song's key.
CREATE MACRO is_name_key(identifier) AS
    NOT regexp_full_match(identifier, '(spotify|isrc|mbid|partial):\S+|former:\S.*');

CREATE MACRO quoted(cell) AS '''' || if(length(cell) > 40, cell[:40] || '…', cell) || '''';

-- Sorts the spellings of one name, best first: mixed case, "The X", composed accents.
CREATE MACRO spelling_order(name) AS
    (lower(name) LIKE '%, the', name = lower(name), name = upper(name), length(name), name);

-- Times travel to and from the database as UTC text.
CREATE MACRO to_stored_time(moment) AS
    replace(strftime(moment, '%Y-%m-%d %H:%M:%S.%f'), '.000000', '');
CREATE MACRO from_stored_time(stored) AS try_cast(stored AS TIMESTAMPTZ)::TIMESTAMP;
