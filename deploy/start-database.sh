#!/bin/sh
# Starts PostgreSQL with POSTGRES_PASSWORD, or else with a new random password, and leaves that password in
# a file that only the service's user can read. libpq reads the file at each connection.
set -eu
POSTGRES_PASSWORD=${POSTGRES_PASSWORD:-$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')}
export POSTGRES_PASSWORD

# The image sets the password only when it makes the database.
if [ -s "$PGDATA/PG_VERSION" ]; then
  quoted=$(printf %s "$POSTGRES_PASSWORD" | sed "s/'/''/g")
  printf "ALTER ROLE %s PASSWORD '%s'\n" "$POSTGRES_USER" "$quoted" |
    gosu postgres postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null
fi

escaped=$(printf %s "$POSTGRES_PASSWORD" | sed 's/[\\:]/\\&/g')
draft=$(mktemp "$LOGIN_FILE.XXXXXX")
printf '*:*:*:%s:%s\n' "$POSTGRES_USER" "$escaped" >"$draft"
chown "$LOGIN_OWNER" "$draft"
mv "$draft" "$LOGIN_FILE"

exec docker-entrypoint.sh "$@"
