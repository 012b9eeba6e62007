# visage's defaults and array presets. Your own file, given with --config, needs
# only the keys that you change. Each key is also a flag of the same name.
version: 1

# dirty, hogbom, multiscale, iuwt, ddrm or ucos. The last two run CLEAN too, as their baseline.
method: ucos

# --- The grid and the weights ---
size: auto          # pixels a side; auto covers the emission, within the primary beam
cell: auto          # such as 0.35arcsec; auto follows from the longest baseline
weight: briggs      # natural, uniform or briggs
robust: 0           # Briggs: -2 is near uniform, 2 near natural
taper: none         # Gaussian taper, by its widths at half maximum on the sky: MAJOR or MAJOR,MINOR,PA
beam: auto          # restoring beam, as MAJOR or MAJOR,MINOR,PA; auto fits the PSF
circular-beam: false # restore with a round beam of the fitted one's area
primary-beam-limit: 0.2 # corrected images are blank where the primary beam is below this
accuracy: 1e-4      # relative error of gridding, from 1e-2 to 1e-5

# --- Cubes, polarisation and wide bands ---
stokes: I           # any of I, Q, U and V, such as IQUV
channels-out: 1     # planes along the spectral axis: a number, or all for one a channel
rest-frequency: auto # of the line, for a cube's velocities, such as 1420.405752MHz; auto is the file's
common-beam: false  # smooth all channels to one beam; otherwise each has its own, in a BEAMS table
join-channels: false # clean the planes jointly, for one wide-band image and a spectral index
fit-spectral-pol: none # with join-channels, the terms of a polynomial that each component's spectrum must follow
save-source-list: false # also write the model as a list of components

# --- VLBI and self-calibration ---
average-time: none  # average each baseline over its scans, up to this long, such as 10min
noise-floor: 0      # share of each amplitude that is added to its error, for faults that no gain explains
compact-flux: auto  # about how much of a sparse array's flux lies in the image; dropped if the data rule it out
selfcal: false      # solve station phases, then amplitudes, in turn with imaging
solint: auto        # how long each phase holds; auto follows from the signal-to-noise ratio
gain-error: 0.2     # how far amplitudes may be off, at 1σ, as in [0.1, LM=0.5]; none solves phases alone

# --- CLEAN ---
niter: 1000000      # most components
gain: 0.1           # share of the peak that each component takes
mgain: 0.8          # share of the peak that each major cycle removes; near 1 may diverge
threshold: 0Jy      # stop at this residual peak, if auto-threshold has not stopped it first
auto-threshold: 1   # stop at this many times the residual's noise
auto-mask: 4        # below this many times the noise, clean only where components lie; 0 is off
mask: none          # clean only within this FITS image, or DS9 or CRTF region file
scales: auto        # multi-scale sizes in pixels, such as [0, 6, 12]; auto follows from the beam

# --- More products ---
region: none        # measure the flux in each shape of this DS9 or CRTF region file
save-samples: false # write a diffusion method's samples as a FITS cube

# --- The diffusion methods ---
prior: built-in     # or a file that visage train wrote
samples: 8          # posterior samples; the error maps improve with their number
steps: 20           # noise levels that each sample passes through
schedule: geometric # spacing of those levels: geometric or cosine
seed: 1             # the same seed gives the same image
device: auto        # where the network runs: cpu, cuda, or auto for a GPU if one works
cuda-libraries: auto # folder of NVIDIA's libraries; auto leaves the search to the system

# --- Memory ---
memory: auto        # most to use, such as 8GB; auto is three quarters of the machine's, or of its control group's
temp-dir: auto      # where data that do not fit are cached; auto is the system's folder for temporary files

# --- visage simulate ---
simulate:
  array: none         # a key of "arrays" below; the preset sets it
  stations: all       # which of that array's stations observe
  frequency: 1.4GHz   # centre of the band
  bandwidth: 128MHz   # of the whole band
  channels: 4
  track: 4h           # length of the observation, centred on the source's transit
  integration: 60s    # length of one sample
  elevation-limit: 15deg
  declination: auto   # moves the sky; auto keeps its own, or puts one that has none overhead
  cell: auto          # rescales the sky, keeping each pixel's flux; auto keeps its own
  cells-per-beam: auto # does the same by the array's resolution; auto is 5 for a sky with no cell
  noise: 1            # factor on the stations' thermal noise; 0 gives none
  peak-over-noise: none # sets the noise instead, by this ratio in the natural dirty image
  seed: 1

# --- visage train ---
train:
  widths: [32, 64, 96, 128] # channels at half, a quarter, ... of the image's side; multiples of 16
  blocks: [1, 1, 1, 2]      # residual blocks at each of those levels
  conditional: false  # true trains a network for ucos, over many coverages; false a denoiser for ddrm
  steps: 20000
  batch: 16           # scenes in a step; a GPU wants 64 or more
  crop: 64            # a scene's side in pixels; a GPU can afford 128
  rate: 0.001         # Adam's highest learning rate; it falls to zero at the last step
  generated: 0.6      # share of scenes that are generated, not taken from your images
  seed: 1

# A preset, chosen with --preset, overrides the keys above. Your own keys override it:
# in a copy of this file, those that you change.
preset: none
presets:
  vla-a:
    about: VLA, A configuration, L band
    simulate: &vla
      array: vla
      frequency: 1.4GHz
      bandwidth: 128MHz
      track: 4h
      integration: 60s
      elevation-limit: 8deg
      stations: [W08, W16, W24, W32, W40, W48, W56, W64, W72, E08, E16, E24, E32, E40, E48, E56, E64,
        E72, N08, N16, N24, N32, N40, N48, N56, N64, N72]
  vla-b:
    about: VLA, B configuration, L band
    alias: vla
    simulate:
      <<: *vla
      stations: [W04, W08, W12, W16, W20, W24, W28, W32, W36, E04, E08, E12, E16, E20, E24, E28, E32,
        E36, N04, N08, N12, N16, N20, N24, N28, N32, N36]
  vla-c:
    about: VLA, C configuration, L band
    simulate:
      <<: *vla
      stations: [W02, W04, W06, W08, W10, W12, W14, W16, W18, E02, E04, E06, E08, E10, E12, E14, E16,
        E18, N02, N04, N06, N08, N10, N12, N14, N16, N18]
  vla-d:
    about: VLA, D configuration, L band
    simulate:
      <<: *vla
      stations: [W01, W02, W03, W04, W05, W06, W07, W08, W09, E01, E02, E03, E04, E05, E06, E07, E08,
        E09, N01, N02, N03, N04, N05, N06, N07, N08, N09]
  vlba:
    about: VLBA at 2 cm
    simulate:
      array: vlba
      frequency: 15.3GHz
      bandwidth: 256MHz
      track: 8h
      integration: 60s
      elevation-limit: 10deg
  alma-c1:
    about: ALMA 12 m array, configuration C-1, band 6
    robust: 0.5 # as in the observatory's own images
    simulate: &alma
      array: alma
      frequency: 230GHz
      bandwidth: 7.5GHz
      track: 1h
      integration: 60s
      elevation-limit: 20deg
      stations: [A001, A002, A003, A004, A005, A006, A007, A008, A009, A010, A011, A013, A015, A016,
        A017, A018, A019, A022, A023, A024, A025, A026, A027, A028, A030, A031, A033, A034,
        A035, A036, A038, A039, A040, A041, A042, A043, A044, A045, A046, A047, A048, A049, A050]
  alma-c2:
    about: ALMA 12 m array, configuration C-2, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A001, A002, A003, A004, A005, A006, A007, A008, A010, A011, A015, A016, A017, A019,
        A022, A023, A024, A025, A026, A027, A033, A034, A035, A036, A039, A040, A041, A042,
        A043, A044, A045, A047, A048, A049, A050, A058, A066, A068, A069, A060, A062, A072, A074]
  alma-c3:
    about: ALMA 12 m array, configuration C-3, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A001, A002, A007, A008, A010, A011, A015, A016, A022, A023, A024, A025, A026, A027,
        A033, A034, A035, A036, A040, A042, A043, A044, A045, A047, A048, A049, A050, A058,
        A060, A062, A066, A068, A069, A070, A072, A073, A074, A075, A076, A082, A083, A085, A088]
  alma-c4:
    about: ALMA 12 m array, configuration C-4, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A001, A007, A008, A011, A015, A016, A022, A023, A024, A027, A033, A035, A042, A043,
        A044, A045, A047, A048, A049, A058, A060, A062, A066, A068, A069, A070, A072, A073,
        A074, A075, A076, A082, A083, A085, A086, A088, A089, A090, A092, A087, A091, A093, A094]
  alma-c5:
    about: ALMA 12 m array, configuration C-5, band 6
    alias: alma
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A007, A011, A015, A022, A024, A027, A033, A042, A043, A045, A047, A058, A060, A062,
        A066, A068, A069, A070, A072, A073, A074, A075, A076, A082, A083, A085, A086, A087,
        A088, A089, A090, A091, A092, A093, A094, A096, A104, A134, A135, A101, A105, A108, A111]
  alma-c6:
    about: ALMA 12 m array, configuration C-6, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A007, A015, A027, A042, A043, A060, A066, A068, A069, A070, A072, A073, A074, A075,
        A076, A082, A083, A085, A086, A087, A088, A089, A090, A091, A092, A093, A094, A096,
        A101, A104, A105, A108, A110, A111, A115, A116, A122, A134, A135, A120, A121, A123, A128]
  alma-c7:
    about: ALMA 12 m array, configuration C-7, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A007, A027, A042, A072, A074, A075, A076, A082, A083, A085, A086, A087, A088, A089,
        A090, A091, A092, A093, A094, A096, A101, A104, A105, A108, A110, A111, A115, A116,
        A120, A121, A122, A123, A124, A125, A126, A127, A128, A134, A135, A118, A129, A130, A132]
  alma-c8:
    about: ALMA 12 m array, configuration C-8, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A027, A074, A082, A083, A087, A089, A090, A091, A092, A093, A094, A096, A101, A104,
        A105, A108, A110, A111, A115, A116, A118, A120, A121, A122, A123, A124, A125, A126,
        A127, A128, A129, A130, A131, A132, A135, W207, W210, P401, A133, S301, S307, P404, P410]
  alma-c9:
    about: ALMA 12 m array, configuration C-9, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A074, A094, A101, A104, A105, A108, A110, A111, A115, A116, A118, A120, A121, A122,
        A123, A124, A125, A126, A127, A128, A129, A130, A131, A132, A133, A135, W207, W209,
        W210, S301, S303, S306, S307, P401, P402, P404, P410, P411, W202, S305, S308, P405, P409]
  alma-c10:
    about: ALMA 12 m array, configuration C-10, band 6
    robust: 0.5
    simulate:
      <<: *alma
      stations: [A122, A123, A124, A125, A126, A127, A128, A129, A131, A132, A133, A134, A135, A136,
        P401, P402, P403, P404, P406, P407, P408, P409, P410, P411, P412, P413, S301, S302,
        S303, S304, S305, S306, S307, S308, S309, W201, W202, W205, W206, W207, W208, W209, W210]
  eht-2017:
    about: EHT as in April 2017
    method: ddrm # fits so sparse an array more closely than ucos
    alias: eht
    <<: &eht-recipe
      size: 128
      cell: 2uas
      robust: 0.5 # the floor and this curb the baselines to ALMA, which carry 98% of the natural weight
      beam: 15uas # the fitted one, about 27 × 17 µas, shrinks a ring of this size by a tenth
      average-time: 10min
      noise-floor: 0.02
      compact-flux: 0.6Jy # of M87*; stations of one site see 1.2 Jy
      gain-error: [0.1, LM=0.5, LMT=0.5] # the LMT's pointing was poor
    simulate: &eht
      array: eht
      frequency: 227.1GHz
      bandwidth: 2GHz
      channels: 1
      track: 24h # each baseline observes while both its ends see the source
      integration: 60s
      elevation-limit: 10deg
      stations: [PV, SMT, SMA, LMT, ALMA, SPT, APEX, JCMT]
  eht-2025:
    about: EHT with the four more sites planned for 2025
    method: ddrm # fits so sparse an array more closely than ucos
    <<: *eht-recipe
    simulate:
      <<: *eht
      stations: all

# Each line of "stations" is a name, geocentric X, Y and Z in metres, the dish's
# diameter in metres, and its system-equivalent flux density (SEFD) in jansky.
# An SEFD holds for the band of the array's presets.
#
# VLA, VLBA and ALMA positions are those of the configuration files of CASA's
# simulator (NRAO, ESO and NAOJ; ALMA's are of Cycle 8), and their SEFDs round,
# typical figures. ALMA's are given there in a tangent plane, placed here at
# 67.754929 W, 23.022886 S, 5056.8 m. The EHT's positions and SEFDs are those of
# eht-imaging's array tables (Chael et al.).
arrays:
  vla:
    telescope: VLA
    stations: |
      E01 -1601192.424 -5042022.884  3554810.383 25 420
      E02 -1601150.027 -5042000.631  3554860.703 25 420
      E03 -1601114.318 -5042023.188  3554844.922 25 420
      E04 -1601068.771 -5042051.929  3554824.767 25 420
      E05 -1601014.406 -5042086.262  3554800.769 25 420
      E06 -1600951.546 -5042125.927  3554772.987 25 420
      E07 -1600880.545 -5042170.377  3554741.425 25 420
      E08 -1600801.881 -5042219.387  3554706.382 25 420
      E09 -1600715.919 -5042273.142  3554668.129 25 420
      E10 -1600622.884 -5042331.783  3554626.994 25 420
      E12 -1600416.766 -5042462.383  3554536.019 25 420
      E14 -1600183.912 -5042610.019  3554433.595 25 420
      E16 -1599926.059 -5042772.993  3554319.743 25 420
      E18 -1599644.831 -5042953.700  3554196.975 25 420
      E20 -1599340.772 -5043150.994  3554065.186 25 420
      E24 -1598663.046 -5043581.427  3553766.973 25 420
      E28 -1597899.874 -5044068.732  3553432.399 25 420
      E32 -1597053.096 -5044604.748  3553058.947 25 420
      E36 -1596127.707 -5045193.798  3552652.369 25 420
      E40 -1595124.919 -5045829.516  3552210.615 25 420
      E48 -1592894.066 -5047229.199  3551221.180 25 420
      E56 -1590380.588 -5048810.325  3550108.401 25 420
      E64 -1587600.202 -5050575.976  3548885.379 25 420
      E72 -1584460.899 -5052385.735  3547599.959 25 420
      N01 -1601185.554 -5041978.192  3554876.383 25 420
      N02 -1601180.821 -5041947.460  3554921.573 25 420
      N03 -1601177.368 -5041925.069  3554954.533 25 420
      N04 -1601173.904 -5041902.679  3554987.486 25 420
      N05 -1601168.736 -5041869.063  3555036.886 25 420
      N06 -1601162.553 -5041829.022  3555095.855 25 420
      N07 -1601155.594 -5041783.861  3555162.328 25 420
      N08 -1601147.885 -5041733.855  3555235.915 25 420
      N09 -1601139.483 -5041679.021  3555316.478 25 420
      N10 -1601130.276 -5041619.788  3555403.703 25 420
      N12 -1601109.980 -5041488.119  3555597.387 25 420
      N14 -1601087.135 -5041339.868  3555815.804 25 420
      N16 -1601061.916 -5041175.908  3556057.982 25 420
      N18 -1601034.338 -5040996.548  3556322.885 25 420
      N20 -1601004.619 -5040802.826  3556610.116 25 420
      N24 -1600929.967 -5040316.402  3557330.278 25 420
      N28 -1600863.571 -5039885.323  3557965.280 25 420
      N32 -1600780.996 -5039347.464  3558761.487 25 420
      N36 -1600690.843 -5038758.670  3559632.016 25 420
      N40 -1600592.693 -5038121.381  3560574.803 25 420
      N48 -1600374.808 -5036704.253  3562667.856 25 420
      N56 -1600128.314 -5035104.177  3565024.645 25 420
      N64 -1599855.571 -5033332.403  3567636.579 25 420
      N72 -1599557.838 -5031396.392  3570494.717 25 420
      W01 -1601188.989 -5042000.519  3554843.384 25 420
      W02 -1601225.231 -5041980.391  3554855.658 25 420
      W03 -1601265.110 -5041982.563  3554834.816 25 420
      W04 -1601315.874 -5041985.324  3554808.264 25 420
      W05 -1601376.950 -5041988.683  3554776.345 25 420
      W06 -1601447.177 -5041992.529  3554739.647 25 420
      W07 -1601526.335 -5041996.876  3554698.285 25 420
      W08 -1601614.061 -5042001.677  3554652.456 25 420
      W09 -1601709.987 -5042006.943  3554602.306 25 420
      W10 -1601814.013 -5042012.911  3554548.170 25 420
      W12 -1602044.868 -5042025.834  3554427.791 25 420
      W14 -1602304.870 -5042039.853  3554291.691 25 420
      W16 -1602592.824 -5042055.013  3554140.653 25 420
      W18 -1602908.143 -5042072.313  3553975.848 25 420
      W20 -1603249.636 -5042091.417  3553797.759 25 420
      W24 -1604008.702 -5042135.836  3553403.667 25 420
      W28 -1604865.614 -5042190.032  3552962.315 25 420
      W32 -1605808.598 -5042230.070  3552459.167 25 420
      W36 -1606841.923 -5042279.678  3551912.963 25 420
      W40 -1607962.412 -5042338.158  3551324.887 25 420
      W48 -1610451.987 -5042471.380  3550021.012 25 420
      W56 -1613255.373 -5042613.053  3548545.864 25 420
      W64 -1616361.554 -5042770.441  3546911.386 25 420
      W72 -1619757.278 -5042937.575  3545120.333 25 420
  vlba:
    telescope: VLBA
    stations: |
      PT -1640953.939 -5014816.023  3575411.789 25 550
      NL  -130872.499 -4762317.092  4226850.999 25 550
      MK -5464075.185 -2495248.104  2148297.362 25 550
      OV -2409150.402 -4478573.117  3838617.336 25 550
      SC  2607848.638 -5488069.534  1932739.730 25 550
      BR -2112065.206 -3705356.504  4726813.673 25 550
      FD -1324009.327 -5332181.954  3231962.392 25 550
      HN  1446374.866 -4447939.677  4322306.182 25 550
      KP -1995678.841 -5037317.696  3357328.022 25 550
      LA -1449752.584 -4975298.575  3709123.843 25 550
  alma:
    telescope: ALMA
    stations: |
      A001  2225004.468 -5440060.207 -2481684.921 12 3500
      A002  2225020.151 -5440055.123 -2481682.029 12 3500
      A003  2225018.037 -5440063.439 -2481665.810 12 3500
      A004  2225029.186 -5440045.429 -2481695.079 12 3500
      A005  2225054.514 -5440026.345 -2481714.075 12 3500
      A006  2225053.936 -5440036.290 -2481692.938 12 3500
      A007  2225052.377 -5440045.716 -2481673.807 12 3500
      A008  2225048.279 -5440052.741 -2481661.134 12 3500
      A009  2225033.844 -5440068.475 -2481639.739 12 3500
      A010  2225025.228 -5440076.621 -2481630.402 12 3500
      A011  2225067.373 -5440024.554 -2481706.143 12 3500
      A013  2225038.230 -5440050.669 -2481675.630 12 3500
      A015  2225053.517 -5440062.225 -2481635.818 12 3500
      A016  2225028.359 -5440083.555 -2481612.279 12 3500
      A017  2225033.744 -5440059.983 -2481659.336 12 3500
      A018  2224995.709 -5440058.195 -2481697.091 12 3500
      A019  2224989.507 -5440066.976 -2481683.501 12 3500
      A022  2225004.332 -5440085.627 -2481629.694 12 3500
      A023  2224987.616 -5440086.390 -2481643.417 12 3500
      A024  2224971.138 -5440085.911 -2481659.143 12 3500
      A025  2224958.908 -5440082.553 -2481677.842 12 3500
      A026  2224952.684 -5440073.543 -2481703.034 12 3500
      A027  2224944.848 -5440070.947 -2481715.635 12 3500
      A028  2224993.072 -5440093.511 -2481623.048 12 3500
      A030  2224974.568 -5440078.466 -2481671.775 12 3500
      A031  2224949.862 -5440090.489 -2481668.639 12 3500
      A033  2224932.233 -5440072.584 -2481724.077 12 3500
      A034  2224963.998 -5440074.868 -2481690.067 12 3500
      A035  2225009.746 -5440052.369 -2481697.287 12 3500
      A036  2225016.610 -5440041.039 -2481715.851 12 3500
      A038  2224953.717 -5440059.226 -2481733.262 12 3500
      A039  2224967.918 -5440050.869 -2481738.820 12 3500
      A040  2224987.008 -5440039.827 -2481744.840 12 3500
      A041  2225004.711 -5440032.270 -2481745.527 12 3500
      A042  2225030.386 -5440027.748 -2481731.230 12 3500
      A043  2225043.531 -5440020.996 -2481734.219 12 3500
      A044  2224952.066 -5440054.055 -2481747.545 12 3500
      A045  2224966.439 -5440045.448 -2481753.476 12 3500
      A046  2224994.582 -5440043.361 -2481730.396 12 3500
      A047  2225005.528 -5440025.183 -2481760.242 12 3500
      A048  2225022.972 -5440019.940 -2481754.847 12 3500
      A049  2225054.526 -5440012.887 -2481740.822 12 3500
      A050  2225014.274 -5440034.395 -2481732.393 12 3500
      A058  2224974.245 -5440016.576 -2481808.109 12 3500
      A060  2225008.994 -5439995.710 -2481823.373 12 3500
      A062  2224945.374 -5440036.311 -2481792.259 12 3500
      A066  2224999.356 -5440102.699 -2481596.435 12 3500
      A068  2224915.499 -5440124.306 -2481628.902 12 3500
      A069  2224877.587 -5440081.919 -2481756.405 12 3500
      A070  2225127.858 -5439986.809 -2481730.354 12 3500
      A072  2225133.842 -5440051.639 -2481579.810 12 3500
      A073  2224845.080 -5440122.890 -2481696.905 12 3500
      A074  2225111.061 -5439957.315 -2481808.543 12 3500
      A075  2225006.817 -5440141.907 -2481506.984 12 3500
      A076  2224882.999 -5440033.125 -2481860.448 12 3500
      A082  2225222.167 -5439945.697 -2481726.609 12 3500
      A083  2224881.442 -5440202.471 -2481498.162 12 3500
      A085  2225205.146 -5440066.131 -2481479.225 12 3500
      A086  2224733.396 -5440154.704 -2481734.013 12 3500
      A087  2225204.243 -5439901.752 -2481840.224 12 3500
      A088  2225012.837 -5440179.125 -2481422.985 12 3500
      A089  2224878.259 -5439967.744 -2482022.330 12 3500
      A090  2225311.088 -5439984.891 -2481551.225 12 3500
      A091  2224709.165 -5440228.618 -2481585.625 12 3500
      A092  2225131.156 -5439859.077 -2482011.202 12 3500
      A093  2225122.687 -5440183.372 -2481309.794 12 3500
      A094  2224693.763 -5440062.983 -2481952.619 12 3500
      A096  2224715.880 -5440335.538 -2481344.105 12 3500
      A101  2224897.410 -5440330.784 -2481198.018 12 3500
      A104  2224519.957 -5440341.893 -2481499.513 12 3500
      A105  2225369.429 -5439695.374 -2482141.332 12 3500
      A108  2225653.031 -5439801.072 -2481621.729 12 3500
      A110  2225082.355 -5439668.083 -2482453.321 12 3500
      A111  2225457.721 -5440190.718 -2480983.058 12 3500
      A115  2224736.246 -5439779.551 -2482547.080 12 3500
      A116  2225805.854 -5439978.628 -2481096.583 12 3500
      A118  2225603.626 -5439438.995 -2482525.566 12 3500
      A120  2224170.592 -5439962.827 -2482614.134 12 3500
      A121  2226097.442 -5439675.717 -2481429.756 12 3500
      A122  2224083.539 -5440725.075 -2481012.977 12 3500
      A123  2225213.995 -5439462.405 -2482840.968 12 3500
      A124  2225649.012 -5440362.481 -2480431.017 12 3500
      A125  2223736.954 -5440241.892 -2482335.779 12 3500
      A126  2226120.615 -5439419.532 -2482011.416 12 3500
      A127  2224407.474 -5440844.119 -2480536.353 12 3500
      A128  2224684.049 -5439515.770 -2483137.087 12 3500
      A129  2226264.178 -5440025.860 -2480539.068 12 3500
      A130  2223436.471 -5440628.952 -2481773.600 12 3500
      A131  2226135.722 -5439128.860 -2482779.396 12 3500
      A132  2224921.058 -5440961.981 -2479807.531 12 3500
      A133  2223766.494 -5440048.035 -2482727.786 12 3500
      A134  2224830.716 -5439900.044 -2482198.144 12 3500
      A135  2225439.754 -5440018.478 -2481363.354 12 3500
      A136  2224534.463 -5440371.294 -2481423.113 12 3500
      P401  2227436.110 -5439891.100 -2479599.308 12 3500
      P402  2228724.070 -5439339.573 -2479527.710 12 3500
      P403  2228631.523 -5439552.322 -2479206.481 12 3500
      P404  2228137.925 -5439779.713 -2479189.544 12 3500
      P405  2228890.770 -5439465.324 -2479139.885 12 3500
      P406  2229099.472 -5439599.646 -2478635.269 12 3500
      P407  2229501.182 -5439527.369 -2478339.117 12 3500
      P408  2229365.172 -5439728.656 -2478063.494 12 3500
      P409  2229169.690 -5440043.183 -2477597.605 12 3500
      P410  2229191.338 -5440456.482 -2476693.823 12 3500
      P411  2230430.535 -5440377.974 -2475627.045 12 3500
      P412  2231003.464 -5440910.493 -2473987.484 12 3500
      P413  2232196.385 -5440510.876 -2473675.490 12 3500
      S301  2226199.714 -5438426.027 -2484145.855 12 3500
      S302  2226554.376 -5437438.530 -2485556.937 12 3500
      S303  2227257.393 -5436657.380 -2486461.383 12 3500
      S304  2227897.766 -5437885.508 -2483584.453 12 3500
      S305  2227294.337 -5436304.367 -2487179.826 12 3500
      S306  2228370.962 -5437817.575 -2483429.790 12 3500
      S307  2229151.650 -5437528.565 -2483358.613 12 3500
      S308  2229130.569 -5435841.006 -2486534.611 12 3500
      S309  2229914.326 -5435351.414 -2486839.241 12 3500
      W201  2217930.056 -5442742.923 -2481011.644 12 3500
      W202  2219186.332 -5442883.471 -2479857.627 12 3500
      W205  2221184.435 -5442301.190 -2479832.898 12 3500
      W206  2222471.847 -5441895.555 -2479750.608 12 3500
      W207  2222729.365 -5441825.298 -2479703.878 12 3500
      W208  2223822.831 -5442255.756 -2477883.456 12 3500
      W209  2224051.920 -5442156.020 -2477939.768 12 3500
      W210  2224459.671 -5441797.557 -2478436.322 12 3500
  eht:
    telescope: EHT
    stations: |
      PDB    4523998.400   468045.240  4460309.760 15 1500
      PV     5088967.900  -301681.600  3825015.800 30 1400
      SMT   -1828796.200 -5054406.800  3427865.200 10 5000
      SMA   -5464523.400 -2493147.080  2150611.750 6 4900
      LMT    -768713.964 -5988541.798  2063275.947 50 600
      ALMA   2225061.164 -5440057.370 -2481681.150 12 90
      SPT          0.010        0.010 -6359609.700 10 5000
      APEX   2225039.530 -5441197.630 -2479303.360 12 3500
      JCMT  -5464584.680 -2493001.170  2150653.980 15 6000
      CARMA -2397431.300 -4482018.900  3843524.500 10.4 10000
      KP    -1995678.840 -5037317.697  3357328.025 12 10000
      GLT    1500692.000 -1191735.000  6066409.000 12 10000
