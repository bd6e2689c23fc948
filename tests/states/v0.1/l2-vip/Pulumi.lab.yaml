encryptionsalt: v1:nZPTgzUNbz0=:v1:SOlLkJ5bKWKcz9/W:s49Yj2dcKki3+k+Bxrx9/kpbe6EbEQ==
