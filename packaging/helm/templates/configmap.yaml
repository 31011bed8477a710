{{- range $setting := list "admin_key" "database_url" "encryption_keys" "oidc_client_secret" "aws_secret_access_key" }}
{{- if hasKey $.Values.config $setting }}
{{- fail (printf "config.%s would be readable in a ConfigMap; put it in a Secret, and name that in secrets.%s" $setting $setting) }}
{{- end }}
{{- end }}
{{- range $setting := list "listen" "data" }}
{{- if hasKey $.Values.config $setting }}
{{- fail (printf "config.%s is set by the chart; leave it out" $setting) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hookline.metadata" . | nindent 2 }}
data:
  hookline.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
