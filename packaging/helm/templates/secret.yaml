{{- if not (and .Values.secrets.admin_key .Values.secrets.encryption_keys) }}
{{- /* The stored secrets cannot be read with a new encryption key, so an upgrade or a reinstall keeps the old one. */}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "hookline.name" .)).data | default dict }}
{{- if and .Release.IsUpgrade (not .Values.secrets.encryption_keys) (not $kept.encryption_keys) }}
{{- fail "the Secret with the generated encryption key cannot be found; restore it, or name the key in secrets.encryption_keys (a dry run needs --dry-run=server)" }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "hookline.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- /* A key that nothing uses is not made, since it could be copied for safety in place of the real one. */}}
  {{- if or $kept.admin_key (not .Values.secrets.admin_key) }}
  admin_key: {{ $kept.admin_key | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
  {{- if or $kept.encryption_keys (not .Values.secrets.encryption_keys) }}
  encryption_keys: {{ $kept.encryption_keys | default (randBytes 32 | b64enc) | quote }}
  {{- end }}
{{- end }}
