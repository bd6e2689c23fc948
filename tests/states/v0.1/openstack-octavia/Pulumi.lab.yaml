encryptionsalt: v1:DaFPgqK2kIQ=:v1:5zLrEmO+libkgvmn:I2HoiwcrBmiavdVmvEwU4XxiyUKcCA==
