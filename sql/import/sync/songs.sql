-- `absent_songs`: the source's own songs that the input lacks.

CREATE TABLE absent_songs AS FROM source_songs ANTI JOIN wanted_songs USING (id);
