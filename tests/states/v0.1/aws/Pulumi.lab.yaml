encryptionsalt: v1:mvP2lVV+5t4=:v1:P8su0Vqe/ZEvzoqF:7IlbCY5gB09Gy5d4unwK9UeVh48r/w==
