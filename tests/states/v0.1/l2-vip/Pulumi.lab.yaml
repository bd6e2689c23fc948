encryptionsalt: v1:4eB9WBWYKQA=:v1:7QpKDdBG1A51+l0n:5uIkHc9KLdeQT20NTkvqSApjul+OSA==
