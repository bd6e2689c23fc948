encryptionsalt: v1:RSrJlkJlxkU=:v1:CODb1yZwe91rDYu2:OTTQUkxh4WWUOktojCC7BFssFpp0rQ==
