{{- $userinfo := "://[^/]*@" }}
{{- range $setting, $value := .Values.config }}
{{- $secret := has $setting (list "admin_key" "database_url" "encryption_keys" "oidc_client_secret" "aws_secret_access_key") }}
{{- $address := has $setting (list "smtp_url" "egress_proxy" "otlp_endpoint") }}
{{- if or $secret (and $address (regexMatch $userinfo (toString $value))) }}
{{- fail (printf "config.%s would be readable in a ConfigMap; put it in a Secret, and name that in secrets.%s" $setting $setting) }}
{{- end }}
{{- end }}
{{- range $intake := .Values.config.intakes }}
{{- range $field, $value := $intake }}
{{- if and (not (kindIs "map" $value)) (or (has $field (list "password" "secret_access_key" "session_token")) (regexMatch $userinfo (toString $value))) }}
{{- fail (printf "an intake's %s would be readable in a ConfigMap; write {env: NAME}, and set that from a Secret in extraEnv" $field) }}
{{- end }}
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
