# shellcheck shell=sh
# export_env_file FILE: exports the settings of a file written for systemd, where
# spaces need no quotes and $ is plain text. Sourcing it would run parts of values.
export_env_file() {
  # shellcheck disable=SC2162 # systemd honours backslashes too
  while read env_line || [ -n "$env_line" ]; do
    env_key=${env_line%%=*}
    [ "$env_key" != "$env_line" ] || continue
    env_key=${env_key%"${env_key##*[![:space:]]}"}
    case $env_key in
      '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;;
    esac
    env_value=${env_line#*=}
    env_value=${env_value#"${env_value%%[![:space:]]*}"}
    env_value=${env_value%"${env_value##*[![:space:]]}"}
    case $env_value in
      '"'*'"' | "'"*"'")
        env_value=${env_value#?}
        env_value=${env_value%?}
        ;;
    esac
    export "$env_key=$env_value"
  done <"$1"
}
