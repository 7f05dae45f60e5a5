# `make demo` and `make test` create what they need: .venv/, and .java/ if there is no Java.
PYTHON ?= python3
VENV := .venv
JDK := $(CURDIR)/.java
RUN := PATH="$(CURDIR)/$(VENV)/bin:$$PATH"

# macOS has a `java` that only says that there is none, so run it to find out.
ifneq ($(shell "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>&1 | grep -Ec 'version "(2[5-9]|[3-9][0-9])'),1)
RUN := JAVA_HOME="$(JDK)/lib/jvm" PATH="$(CURDIR)/$(VENV)/bin:$(JDK)/bin:$$PATH"
NEEDS_JAVA := .java/bin/java
endif

# For the tests of the data lake. Hadoop's jars are of the version that PySpark ships.
S3_JARS := org.apache.hadoop:hadoop-aws:3.5.0 software.amazon.awssdk:bundle:2.35.4 \
	software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1
DELTA_JARS := $(foreach name,spark_4.3_2.13 storage kernel-api kernel-defaults,io.delta:delta-$(name):4.5.0)
COPY_JARS = for jar in $(2); do \
	mvn --quiet --batch-mode dependency:copy -Dartifact=$$jar -DoutputDirectory=.lake/$(1) || exit 1; done

.PHONY: demo test lint bench lake

demo: $(NEEDS_JAVA) $(VENV)/.product
	@$(RUN) lngspark screen examples/questioned --authors examples/authors \
		--master 'local[2]' --top 3 -o build/demo --overwrite

test: $(NEEDS_JAVA) $(VENV)/.dev
	$(RUN) pytest $(ARGS)

lint: $(VENV)/.dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

bench: $(NEEDS_JAVA) $(VENV)/.bench
	$(RUN) python -m benchmarks $(ARGS)

lake: .lake/.whole

.lake/.whole:
	micromamba create --yes --quiet --prefix "$(CURDIR)/.lake" --override-channels \
		--channel conda-forge seaweedfs
	$(call COPY_JARS,jars,$(S3_JARS))
	$(call COPY_JARS,delta,$(DELTA_JARS))
	@touch $@

$(VENV)/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' || \
		{ echo "lngspark needs Python 3.15 or newer. Name one: make PYTHON=python3.15"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --editable '.[$*]'
	@touch $@ $(VENV)/.product

.java/bin/java:
	@conda=$$(command -v micromamba || command -v mamba || command -v conda) || { \
		echo "Spark needs Java 25. Install it with:"; \
		if [ "$$(uname)" = Darwin ]; then echo "  brew install --cask temurin@25"; \
		elif command -v dnf >/dev/null; then echo "  sudo dnf install java-25-openjdk-headless"; \
		else echo "  sudo apt-get install openjdk-25-jre-headless"; fi; exit 1; }; \
	"$$conda" create --yes --quiet --prefix "$(JDK)" --override-channels --channel conda-forge \
		'openjdk=25'
