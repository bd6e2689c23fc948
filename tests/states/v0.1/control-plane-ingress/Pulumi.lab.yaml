encryptionsalt: v1:/Rx7G5x9q+I=:v1:ZaQj8cE3Ch7s4/wv:FpAQpnDSIXFOA2R5r2dRrFuSRPsqog==
