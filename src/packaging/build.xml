<?xml version="1.0" encoding="UTF-8"?>
<!-- Makes the packages from the built application. The profile "dist" runs it; docs/install.md says how. -->
<project name="packages">
  <dirname property="here" file="${ant.file.packages}"/>
  <property name="app" location="${app.directory}"/>
  <property name="image" location="${dist.directory}/image"/>

  <target name="notices">
    <copy todir="${app}/notices">
      <fileset dir="${here}/../.." includes="LICENSE,NOTICE"/>
      <fileset dir="${dist.directory}/notices"/>
    </copy>
  </target>

  <target name="modules">
    <exec executable="${java.home}/bin/jdeps" outputproperty="found" logError="true" failonerror="true">
      <arg line="--print-module-deps --ignore-missing-deps --multi-release 25 --class-path"/>
      <arg value="${app}/lib/*${path.separator}${app}/javafx/*"/>
      <arg value="${app}/countersign.jar"/>
    </exec>
    <move todir="${dist.directory}/javafx">
      <fileset dir="${app}/javafx" includes="javafx-*-*-*.jar,*.so"/>
    </move>
    <delete dir="${app}/javafx"/>
    <!-- What no import shows: JavaFX, the keyring's needs, other encodings, and the compiler for the demo's sample. -->
    <property name="modules" value="${found},javafx.controls,javafx.fxml,jdk.unsupported,jdk.net,jdk.security.auth,jdk.charsets,jdk.compiler,jdk.zipfs"/>
  </target>

  <!-- The runtime keeps bin/java, because each task's network relay is a JVM of its own. -->
  <macrodef name="jpackage">
    <attribute name="type"/>
    <attribute name="dest"/>
    <element name="more" implicit="true" optional="true"/>
    <sequential>
      <exec executable="${java.home}/bin/jpackage" failonerror="true">
        <arg line="--type @{type} --name countersign --main-jar countersign.jar --add-modules ${modules}"/>
        <arg value="--input"/>
        <arg value="${app}"/>
        <arg value="--dest"/>
        <arg value="@{dest}"/>
        <arg value="--description"/>
        <arg value="${project.description}"/>
        <arg value="--jlink-options"/>
        <arg value="--strip-java-debug-attributes --no-header-files --no-man-pages --generate-cds-archive"/>
        <arg value="--module-path"/>
        <arg value="${dist.directory}/javafx"/>
        <arg value="--java-options"/>
        <arg value="--enable-native-access=ALL-UNNAMED,javafx.graphics -XX:+UseSerialGC"/>
        <more/>
      </exec>
    </sequential>
  </macrodef>

  <target name="linux" depends="notices,modules">
    <jpackage type="app-image" dest="${image}"/>
    <!-- Else JavaFX copies these to the user's home, and compares them at each start. -->
    <copy todir="${image}/countersign/lib/runtime/lib">
      <fileset dir="${dist.directory}/javafx" includes="*.so"/>
    </copy>
    <exec executable="sh" failonerror="true">
      <arg value="${here}/linux/finish.sh"/>
      <arg value="${image}/countersign"/>
      <arg value="${dist.directory}"/>
      <arg value="${project.version}"/>
    </exec>
  </target>

  <!-- NOT YET RUN. macOS wants a version that starts with 1 or more. -->
  <target name="macos" depends="notices,modules">
    <jpackage type="dmg" dest="${dist.directory}">
      <arg line="--mac-package-identifier dev.countersign --app-version 1.0.0"/>
    </jpackage>
  </target>

  <!-- NOT YET RUN. It needs the WiX toolset. -->
  <target name="windows" depends="notices,modules">
    <jpackage type="msi" dest="${dist.directory}">
      <arg line="--win-console --win-menu --win-per-user-install --app-version ${project.version}"/>
    </jpackage>
  </target>
</project>
