api: 1
summary: Fetches mvn:GROUP:ARTIFACT:VERSION
schemes: [mvn]
environment: [MAVEN_*, M2_HOME, HTTP_PROXY, HTTPS_PROXY, NO_PROXY, http_proxy, https_proxy, no_proxy]
