-- DuckDB. The rule by which a playlist is taken for a library, in imports and snapshots alike.

-- A playlist of at least this many distinct songs is one,
CREATE MACRO library_songs() AS 1000;

-- and so is a playlist with a name like "Liked Songs".
CREATE MACRO has_library_name(name) AS regexp_full_match(
    regexp_replace(lower(name), '[^\pL\pN]', '', 'g'),
    '(my|your)?(liked(songs|tracks|music)?|(saved|loved)(songs|tracks)|starred'
        || '|(music|itunes)?library)'
);

-- The rule applies to a playlist until it has been marked, whoever inserted it.
CREATE MACRO is_taken_for_library(is_library, was_library, name, songs) AS
is_library OR NOT was_library AND coalesce(has_library_name(name) OR songs >= library_songs(), false);
