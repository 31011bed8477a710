# docs/guides/kubernetes.md has examples.

# No image is published. Build the Dockerfile, and push it to your own registry.
image:
  repository: hookline
  tag: latest
  pullSecrets: []

# More than one needs secrets.database_url. The default is 1 on SQLite, and 2 on PostgreSQL.
replicas: null

# The keys of the server's YAML file, such as public_url, brand and profiles. They go in a ConfigMap.
config: {}

# Secret settings, each from a key of a Secret of yours. With database_url the server uses PostgreSQL, and otherwise
# SQLite on a volume. The chart generates admin_key and encryption_keys unless they are here.
#   database_url: {name: hookline-database, key: uri}
secrets: {}

tls:
  # A Secret of type kubernetes.io/tls, with which the pods serve HTTPS. Its renewal needs no restart.
  secretName: ""

# The volume for SQLite. It must be block storage, not a network file system.
persistence:
  size: 10Gi
  storageClass: ""
  existingClaim: ""

# The server sizes its buffers from the memory limit, which must be at least 256Mi.
resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 512Mi}

service:
  type: ClusterIP
  # The default is 443 if the pods serve HTTPS, and otherwise 80.
  port: null
  annotations: {}

ingress:
  # Setting a host makes an Ingress.
  host: ""
  className: ""
  tlsSecretName: ""
  annotations: {}

podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
