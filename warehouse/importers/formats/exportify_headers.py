"""The headers of Exportify's CSV, in each of the languages that Exportify writes them in."""

ENGLISH = {
    "artist": ["Artist Name(s)"],
    "artist_ids": ["Artist URI(s)", "Artist IDs"],
    "genres": ["Genres", "Artist Genres"],
}

_COLUMNS = (
    "spotify_id", "title", "artist_ids", "artist", "album", "released", "duration_ms", "explicit",
    "added_at", "genres",
)  # fmt: skip
_TRANSLATED = {
    "Arabic": (
        "رابط الأغنية (URI)",
        "اسم الأغنية",
        "روابط الفنانين (URI)",
        "أسماء الفنانين",
        "اسم الألبوم",
        "تاريخ إصدار الألبوم",
        "مدة الأغنية (بالمللي ثانية)",
        "صريح",
        "أضيف في",
        "أنواع الفنان",
    ),
    "Cantonese": (
        "歌 Link", "歌名", "Artist Link", "Artist 名", "專輯名", "專輯發行日", "曲目時長（毫秒）",
        "家長指引", "加入時間", "藝人曲風",
    ),
    "Chinese, simplified": (
        "曲目 URI", "曲目名称", "艺人 URI", "艺人名称", "专辑名称", "专辑发行日期",
        "曲目时长（毫秒）", "含露骨内容", "添加时间", "艺人流派",
    ),
    "Chinese, traditional": (
        "曲目 URI", "曲目名稱", "藝人 URI", "藝人名稱", "專輯名稱", "專輯發行日期",
        "曲目長度（毫秒）", "含露骨內容", "新增時間", "藝人曲風",
    ),
    "Dutch": (
        "Nummer URI", "Nummernaam", "Artiest-URI", "Naam van artiest", "Naam van album",
        "Releasedatum van het album", "Nummerduur (ms)", "Expliciet", "Toegevoegd op",
        "Genres van de artiest",
    ),
    "French": (
        "URI du titre", "Nom du titre", "URI(s) de l'artiste", "Nom(s) de l'artiste",
        "Nom de l'album", "Date de sortie de l'album", "Durée du titre (ms)", "Explicite",
        "Ajouté le", "Genres de l'artiste",
    ),
    "German": (
        "Track-URI", "Track-Name", "Künstler-URI(s)", "Künstlername(n)", "Album-Name",
        "Veröffentlichungsdatum des Albums", "Track-Dauer (ms)", "Explizit", "Hinzugefügt am",
        "Künstler-Genres",
    ),
    "Greek": (
        "URI κομματιού", "Όνομα κομματιού", "URI καλλιτέχνη/ων", "Όνομα/τα καλλιτέχνη",
        "Όνομα άλμπουμ", "Ημερομηνία κυκλοφορίας άλμπουμ", "Διάρκεια κομματιού (ms)", "Ακατάλληλο",
        "Προστέθηκε στις", "Είδη καλλιτέχνη",
    ),
    "Italian": (
        "URI della traccia", "Nome della traccia", "URI dell'artista", "Nome dell'artista",
        "Nome dell'album", "Data di rilascio dell'album", "Durata della traccia (ms)", "Esplicito",
        "Aggiunto il", "Generi dell'artista",
    ),
    "Japanese": (
        "トラックURI", "トラック名", "アーティストURI", "アーティスト名", "アルバム名",
        "アルバム発売日", "トラックの長さ（ミリ秒）", "明示的な内容", "追加日時",
        "アーティストジャンル",
    ),
    "Portuguese": (
        "URI da faixa", "Nome da faixa", "URI(s) do artista", "Nome(s) do artista", "Nome do álbum",
        "Data de lançamento do álbum", "Duração da faixa (ms)", "Explícita", "Adicionado em",
        "Gêneros do artista",
    ),
    "Spanish": (
        "URI de la canción", "Nombre de la canción", "URI(s) del artista", "Nombre(s) del artista",
        "Nombre del álbum", "Fecha de lanzamiento del álbum", "Duración de la canción (ms)",
        "Explícito", "Añadido en", "Géneros del artista",
    ),
    "Swedish": (
        "Låtens URI", "Låtens namn", "Artistens URI", "Artistens namn", "Albumets namn",
        "Albumets releasedatum", "Låtlängd (ms)", "Explicit", "Tillagd vid", "Artistens genrer",
    ),
    "Turkish": (
        "Parça URI", "Parça Adı", "Sanatçı URI", "Sanatçı Adı", "Albüm Adı", "Albüm Çıkış Tarihi",
        "Parça Süresi (ms)", "Açık İçerik", "Eklenme Tarihi", "Sanatçı Türleri",
    ),
}  # fmt: skip
# This gives each language's header for each column.
TRANSLATIONS = {
    language: dict(zip(_COLUMNS, headers, strict=True)) for language, headers in _TRANSLATED.items()
}
