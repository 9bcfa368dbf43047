# This file has not been run: the project's tests have no Docker engine.
FROM eclipse-temurin:17-jdk AS build
WORKDIR /source
COPY . .
RUN ./mvnw -B -q -Dquick -Dmaven.test.skip package -pl dist -am \
 && mkdir /opt/twinbase \
 && tar -xzf dist/target/twinbase-*.tar.gz -C /opt/twinbase --strip-components=1

FROM eclipse-temurin:17-jre
COPY --from=build /opt/twinbase /opt/twinbase
RUN /opt/twinbase/bin/twinbase-archive-classes
RUN useradd --system --uid 7787 twinbase && install -d -o twinbase /data
USER 7787
ENV PATH=/opt/twinbase/bin:$PATH
# The configuration goes here, and the ledger, which must outlive the container.
WORKDIR /data
VOLUME /data
EXPOSE 7787
ENTRYPOINT ["twinbase"]
CMD ["run"]
