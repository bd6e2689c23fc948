encryptionsalt: v1:k3wQEauMXug=:v1:Z0bCOPmCudknT4Uy:JceOOngxPZKUl2iApjV4OkMUrb80AA==
