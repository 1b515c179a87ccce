@echo off
rem run opens Betahat, run test runs the tests, run cli is betahat-cli, run bundle builds dist\betahat.
setlocal
set "venv=%~dp0.venv"
set "extra=" & set "target=-m betahat" & set "args=%*"
if "%~1"=="test" set "extra=[test]" & set "target=-m pytest" & set "args=%args:*test=%" & cd /d "%~dp0"
if "%~1"=="cli" set "target=-m simcore.cli" & set "args=%args:*cli=%"
if "%~1"=="bundle" set "extra=[bundle]" & set "target=resources\packaging\build.py" & set "args=" & cd /d "%~dp0"
fc /b "%~dp0pyproject.toml" "%venv%\installed%extra%" >nul 2>&1 && goto start
echo Installing into %venv%. This takes a minute or two, once. 1>&2
if not exist "%venv%\Scripts\pip.exe" py -3 -m venv "%venv%" || python -m venv "%venv%" || goto failed
pushd "%~dp0"
"%venv%\Scripts\python" -m pip install --quiet --disable-pip-version-check -e ".%extra%" || goto failed
popd
copy /y "%~dp0pyproject.toml" "%venv%\installed%extra%" >nul
:start
"%venv%\Scripts\python" -P %target% %args%
exit /b
:failed
echo Betahat needs Python 3.11 or newer, and a network the first time. 1>&2
pause
exit /b 1
