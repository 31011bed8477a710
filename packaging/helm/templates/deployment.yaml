{{- $name := include "hookline.name" . }}
{{- $sqlite := not .Values.secrets.database_url }}
{{- $replicas := include "hookline.replicas" . | int }}
{{- if and $sqlite (gt $replicas 1) }}
{{- fail "SQLite has one server; for more replicas, set secrets.database_url" }}
{{- end }}
{{- /* An upgrade forgets the values that it is not given again, and the new pod would take events into an empty database. */}}
{{- $running := lookup "apps/v1" "Deployment" .Release.Namespace $name }}
{{- if and $running $sqlite (not .Values.persistence.existingClaim) }}
{{- $claim := "" }}
{{- range $running.spec.template.spec.volumes }}
{{- if eq .name "data" }}{{ $claim = dig "persistentVolumeClaim" "claimName" "" . }}{{ end }}
{{- end }}
{{- if ne $claim $name }}
{{- fail "this upgrade would leave the present database for another; give secrets.database_url or persistence.existingClaim again, or use --reuse-values" }}
{{- end }}
{{- end }}
{{- $secrets := deepCopy .Values.secrets }}
{{- range $setting := list "admin_key" "encryption_keys" }}
{{- $_ := set $secrets $setting (get $secrets $setting | default (dict "name" $name "key" $setting)) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hookline.metadata" . | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  strategy:
    {{- if $sqlite }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "hookline.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "hookline.selector" . | nindent 8 }}
      annotations:
        {{- /* Settings are read once, so a change to them must replace the pods. */}}
        checksum/config: {{ toYaml .Values.config | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "hookline.selector" . | nindent 14 }}
      containers:
        - name: hookline
          image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
          args: [serve]
          {{- /* Variables, unlike flags, also reach the commands that kubectl exec runs. */}}
          env:
            - {name: HOOKLINE_LISTEN, value: ":8470"}
            - {name: HOOKLINE_CONFIG, value: /etc/hookline/config/hookline.yaml}
            {{- if $sqlite }}
            - {name: HOOKLINE_DATA, value: /data}
            {{- end }}
            {{- range $setting, $_ := $secrets }}
            - {name: HOOKLINE_{{ upper $setting }}_FILE, value: /etc/hookline/secrets/{{ $setting }}}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: HOOKLINE_TLS_CERT, value: /etc/hookline/tls/tls.crt}
            - {name: HOOKLINE_TLS_KEY, value: /etc/hookline/tls/tls.key}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: web, containerPort: 8470}
          {{- /* The probes use plain HTTP, which works with or without a certificate. A migration may take an hour. */}}
          startupProbe:
            httpGet: {path: /healthz, port: web}
            periodSeconds: 2
            failureThreshold: 1800
          livenessProbe:
            httpGet: {path: /healthz, port: web}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: web}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if not $sqlite }}
          {{- /* Requests keep coming until every proxy has heard that the pod is going. */}}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hookline/config, readOnly: true}
            - {name: secrets, mountPath: /etc/hookline/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /etc/hookline/tls, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - name: secrets
          projected:
            sources:
              {{- range $setting, $from := $secrets }}
              - secret:
                  name: {{ quote $from.name }}
                  items: [{key: {{ quote $from.key }}, path: {{ $setting }}}]
              {{- end }}
        - name: tmp
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default $name | quote }}}
        {{- end }}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
