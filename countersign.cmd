@echo off
rem Runs Countersign from this checkout on Windows. It builds when there is no build: after an update, delete target\app.
setlocal
set NoDefaultCurrentDirectoryInExePath=1
set "app=%~dp0target\app"
set "java=java"
if defined JAVA_HOME set "java=%JAVA_HOME%\bin\java"
if not exist "%app%\countersign.jar" call mvn --quiet --batch-mode -Dquick -f "%~dp0pom.xml" package 1>&2
if not exist "%app%\countersign.jar" exit /b 2
"%java%" --module-path "%app%\javafx" --add-modules javafx.controls,javafx.fxml --enable-native-access=ALL-UNNAMED,javafx.graphics -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xlog:disable -cp "%app%\countersign.jar" dev.countersign.Main %*
exit /b %errorlevel%
