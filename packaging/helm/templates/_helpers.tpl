{{- define "hookline.name" -}}
{{ contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "hookline.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hookline.metadata" -}}
name: {{ include "hookline.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "hookline.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "hookline.replicas" -}}
{{ kindIs "invalid" .Values.replicas | ternary (empty .Values.secrets.database_url | ternary 1 2) .Values.replicas }}
{{- end }}

{{- define "hookline.servicePort" -}}
{{ .Values.service.port | default (or .Values.tls.secretName .Values.config.acme_domain | empty | ternary 80 443) }}
{{- end }}
