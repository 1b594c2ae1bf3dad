<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple Computer//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Major Version</key><integer>1</integer>
  <key>Library Persistent ID</key><string>00000000000000AA</string>
  <key>Tracks</key>
  <dict>
    <key>1</key>
    <dict>
      <key>Track ID</key><integer>1</integer>
      <key>Name</key><string>Glass Harbour</string>
      <key>Artist</key><string>Noël Varga</string>
      <key>Genre</key><string>R&#38;B</string>
      <key>Date Added</key><date>2024-06-01T10:00:00Z</date>
      <key>Rating</key><integer>80</integer>
      <key>Podcast</key><false/>
      <key>Location</key><string>file:///Music/01%20Glass%20Harbour.m4a</string>
    </dict>
    <key>2</key>
    <dict>
      <key>Track ID</key><integer>2</integer>
      <key>Name</key><string>Night Ferry</string>
      <key>Artist</key><string>The Paper Kites Society</string>
      <key>Rating</key><integer>60</integer>
      <key>Rating Computed</key><true/>
    </dict>
    <key>3</key>
    <dict><key>Track ID</key><integer>3</integer><key>Name</key><string>Episode 1</string><key>Podcast</key><true/></dict>
    <key>4</key>
    <dict><key>Track ID</key><integer>4</integer><key>Name</key><string>A Film</string><key>Movie</key><true/><key>Rating</key><integer>100</integer></dict>
  </dict>
  <key>Playlists</key>
  <array>
    <dict>
      <key>Name</key><string>Library</string>
      <key>Master</key><true/>
      <key>Playlist Persistent ID</key><string>A1</string>
      <key>Playlist Items</key>
      <array>
        <dict><key>Track ID</key><integer>1</integer></dict>
        <dict><key>Track ID</key><integer>2</integer></dict>
        <dict><key>Track ID</key><integer>3</integer></dict>
        <dict><key>Track ID</key><integer>4</integer></dict>
      </array>
    </dict>
    <dict>
      <key>Name</key><string>Music</string>
      <key>Distinguished Kind</key><integer>4</integer>
      <key>Playlist Items</key><array><dict><key>Track ID</key><integer>1</integer></dict></array>
    </dict>
    <dict>
      <key>Name</key><string>Moods</string>
      <key>Folder</key><true/>
      <key>Playlist Items</key><array><dict><key>Track ID</key><integer>2</integer></dict></array>
    </dict>
    <dict>
      <key>Name</key><string>Late</string>
      <key>Playlist Persistent ID</key><string>A2</string>
      <key>Playlist Items</key>
      <array>
        <dict><key>Track ID</key><integer>2</integer></dict>
        <dict><key>Track ID</key><integer>1</integer></dict>
      </array>
    </dict>
    <dict><key>Name</key><string>Empty</string><key>Playlist Persistent ID</key><string>A3</string></dict>
  </array>
</dict>
</plist>
