# PG_CONFIG chooses the server. The scripts read it, and the variables below, from the environment.
export PG_CONFIG DESTDIR

.PHONY: all install uninstall demo test test-all test-extensions test-postgres lint package portable bench fuzz clean

all:
	@scripts/install.sh build

install uninstall:
	@scripts/install.sh $@

# ARGS goes to pytest, the benchmark or the fuzzer. For test-postgres, it is a source tree.
demo test test-all test-extensions test-postgres lint package portable bench fuzz:
	@scripts/$@.sh $(ARGS)

clean:
	rm -rf dist target
