web:
  replicas: 4
  gracePeriod: 45s
ingress:
  readTimeout: 1m
