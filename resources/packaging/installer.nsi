; The Windows installer. It installs for one user, and so needs no administrator. downloads.py runs it.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"  ; not every build of NSIS can make a 64-bit one
  Target amd64-unicode
!else
  Unicode true
!endif
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true

!include FileFunc.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define LISTED "Software\Microsoft\Windows\CurrentVersion\Uninstall\Betahat"
!define CLASSES "Software\Classes"
!define PROGRAM "$INSTDIR\betahat.exe"

Name Betahat
BrandingText "Betahat ${VERSION}"
OutFile "${TARGET}"
InstallDir "$LOCALAPPDATA\Programs\Betahat"
InstallDirRegKey HKCU "${LISTED}" InstallLocation

!define MUI_ICON icon.ico
!define MUI_UNICON icon.ico
!define MUI_WELCOMEPAGE_TEXT "This installs Betahat ${VERSION} for you alone, and needs no administrator.$\n$\n\
  It replaces any earlier version. Your lectures and settings stay as they are."
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes Betahat. Your lectures and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a program that is running, so half of the old files would stay.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "$INSTDIR\${FILE}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Betahat is still open. Save your work and close it." \
      /SD IDCANCEL IDRETRY +2
    Abort "Nothing was changed."
  ${Loop}
!macroend

!macro AddKind NAME ENDING DESCRIPTION
  WriteRegStr HKCU "${CLASSES}\${NAME}" "" "${DESCRIPTION}"
  WriteRegStr HKCU "${CLASSES}\${NAME}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\${NAME}\shell\open\command" "" '"${PROGRAM}" "%1"'
  WriteRegStr HKCU "${CLASSES}\${ENDING}\OpenWithProgids" "${NAME}" ""
!macroend

!macro RemoveKind NAME ENDING
  DeleteRegKey HKCU "${CLASSES}\${NAME}"
  DeleteRegValue HKCU "${CLASSES}\${ENDING}\OpenWithProgids" "${NAME}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${ENDING}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${ENDING}"
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "Betahat needs 64-bit Windows 10 or newer." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro WaitUntilClosed betahat.exe
  !insertmacro WaitUntilClosed betahat-cli.exe
  ${If} ${FileExists} "$INSTDIR\uninstall.exe"  ; it knows the files of its own version
    DetailPrint "Removing the earlier version"
    ExecWait '"$INSTDIR\uninstall.exe" /S /UPGRADE _?=$INSTDIR'
  ${EndIf}
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  File /r "${BUNDLE}\*"

  SetOutPath "$DOCUMENTS"  ; where the shortcut starts
  CreateShortcut "$SMPROGRAMS\Betahat.lnk" "${PROGRAM}"
  !insertmacro AddKind Betahat.Model .model "Betahat model"
  WriteRegStr HKCU "${CLASSES}\.model" "" Betahat.Model
  !insertmacro AddKind Betahat.Lecture .json "Betahat lecture"  ; only under "Open with"
  ${RefreshShellIcons}

  WriteRegStr HKCU "${LISTED}" DisplayName Betahat
  WriteRegStr HKCU "${LISTED}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTED}" DisplayIcon "${PROGRAM},0"
  WriteRegStr HKCU "${LISTED}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTED}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTED}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTED}" NoModify 1
  WriteRegDWORD HKCU "${LISTED}" NoRepair 1
  ${GetSize} "$INSTDIR" /S=0K $0 $1 $2
  WriteRegDWORD HKCU "${LISTED}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed betahat.exe
  !insertmacro WaitUntilClosed betahat-cli.exe
  !include removals.nsh
  ClearErrors
  ${GetOptions} $CMDLINE /UPGRADE $0
  ${If} ${Errors}
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Betahat.lnk"
    Delete "$DESKTOP\Betahat.lnk"
    ReadRegStr $0 HKCU "${CLASSES}\.model" ""
    ${If} $0 == Betahat.Model
      DeleteRegValue HKCU "${CLASSES}\.model" ""
    ${EndIf}
    !insertmacro RemoveKind Betahat.Model .model
    !insertmacro RemoveKind Betahat.Lecture .json
    DeleteRegKey HKCU "${LISTED}"
    ${RefreshShellIcons}
  ${EndIf}
SectionEnd
