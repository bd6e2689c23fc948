encryptionsalt: v1:VZAITtOeoYc=:v1:GWyBoJVussDO6qXe:iQTiowPc3IBDEU8U0OG6mNJo0F1hPQ==
