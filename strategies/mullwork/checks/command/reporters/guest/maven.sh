# Otherwise one module's failure, or its lack of the selected test, hides the later modules' tests.
case ${MAVEN_OPTS-} in *maven.test.failure.ignore*) ;; *)
    export MAVEN_OPTS="-Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0 \
-Dsurefire.failIfNoSpecifiedTests=false ${MAVEN_OPTS-}"
    ;;
esac
