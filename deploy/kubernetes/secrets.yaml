# Both are empty, so that no key is ever committed. Fill them with `kubectl patch`, whose values a
# later `kubectl apply` keeps.
apiVersion: v1
kind: Secret
metadata:
  name: snowdepth-keys # SNOWDEPTH_API_KEYS. No replica starts without it.
---
apiVersion: v1
kind: Secret
metadata:
  name: snowdepth-bucket # The store's variables, such as AWS_ACCESS_KEY_ID
