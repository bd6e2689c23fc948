encryptionsalt: v1:q/P5XdjlA4k=:v1:HOVaZTvdy+0vcucD:ee7KJUxbQGbdi/F2meWnBI1XKj5wGw==
