import org.flywaydb.core.Flyway;

/** Applies the migrations in a folder, with nothing but JDBC_URL. A second argument drops everything first. */
class Migrate {
    public static void main(String[] arguments) {
        var flyway = Flyway.configure()
                .dataSource(System.getenv("JDBC_URL"), null, null)
                .locations("filesystem:" + arguments[0])
                .schemas("public", "audit")
                .cleanDisabled(false)
                .load();
        if (arguments.length > 1) {
            flyway.clean();
        }
        System.out.println(flyway.migrate().migrationsExecuted);
    }
}
