name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        major: [14, 15, 16, 17, 18]
    env:
      MAJOR: ${{ matrix.major }}
      PG_CONFIG: /usr/lib/postgresql/${{ matrix.major }}/bin/pg_config
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v5
        with:
          path: ~/.cache/timeflake/tools
          key: tools-${{ hashFiles('Cargo.toml') }}
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      - run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y "postgresql-$MAJOR" "postgresql-server-dev-$MAJOR"
      - run: make lint test package
      - uses: actions/upload-artifact@v7
        with:
          name: packages-${{ matrix.major }}
          path: dist
