-- DuckDB. The rule by which a playlist is taken for a library, in imports and snapshots alike.

-- A playlist of at least this many distinct songs is one,
CREATE MACRO library_songs() AS 1000;

-- and so is a playlist with a name like "Liked Songs".
CREATE MACRO has_library_name(name) AS regexp_full_match(
    regexp_replace(lower(name), '[^\pL\pN]', '', 'g'),
    '(my|your)?(liked(songs|tracks|music)?|(saved|loved)(songs|tracks)|starred'
        || '|(music|itunes)?library)'
);
