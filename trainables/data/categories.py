"""The classes of Category-Balanced ImageNet: Tables 2 and 3 of Qiu et al. 2024.

The paper gives names. Each fits exactly one class of ImageNet-1k, whose WordNet id is here.
"""

from typing import NamedTuple


class Category(NamedTuple):
    group: str
    coarse: str
    wnid: str
    name: str


_TABLE = """\
animals,spider,n01774750,tarantula
animals,spider,n01774384,black widow
animals,spider,n01775062,wolf spider
animals,spider,n01773157,argiope aurantia
animals,lepidopterous insect,n02279972,monarch
animals,lepidopterous insect,n02276258,admiral
animals,lepidopterous insect,n02277742,ringlet
animals,lepidopterous insect,n02281787,lycaenid
animals,beetle,n02165105,tiger beetle
animals,beetle,n02172182,dung beetle
animals,beetle,n02165456,ladybug
animals,beetle,n02174001,rhinoceros beetle
animals,decapod crustacean,n01978287,dungeness crab
animals,decapod crustacean,n01984695,spiny lobster
animals,decapod crustacean,n01981276,king crab
animals,decapod crustacean,n01986214,hermit crab
animals,salamander,n01631663,eft
animals,salamander,n01632777,axolotl
animals,salamander,n01629819,european fire salamander
animals,salamander,n01630670,common newt
animals,turtle,n01667778,terrapin
animals,turtle,n01664065,loggerhead
animals,turtle,n01669191,box turtle
animals,turtle,n01667114,mud turtle
animals,lizard,n01693334,green lizard
animals,lizard,n01682714,anole
animals,lizard,n01675722,banded gecko
animals,lizard,n01692333,gila monster
animals,snake,n01728920,ring snake
animals,snake,n01753488,horned viper
animals,snake,n01728572,thunder snake
animals,snake,n01742172,boa constrictor
animals,parrot,n01820546,lorikeet
animals,parrot,n01819313,sulphur-crested cockatoo
animals,parrot,n01818515,macaw
animals,parrot,n01817953,african grey
animals,passerine,n01531178,goldfinch
animals,passerine,n01580077,jay
animals,passerine,n01537544,indigo bunting
animals,passerine,n01601694,water ouzel
animals,gallinaceous bird,n01795545,black grouse
animals,gallinaceous bird,n01806567,quail
animals,gallinaceous bird,n01798484,prairie chicken
animals,gallinaceous bird,n01796340,ptarmigan
animals,spiny-finned fish,n02655020,puffer
animals,spiny-finned fish,n02607072,anemone fish
animals,spiny-finned fish,n02643566,lionfish
animals,spiny-finned fish,n02606052,rock beauty
animals,rodent,n02356798,fox squirrel
animals,rodent,n02361337,marmot
animals,rodent,n02346627,porcupine
animals,rodent,n02363005,beaver
animals,primate,n02497673,madagascar cat
animals,primate,n02481823,chimpanzee
animals,primate,n02492660,howler monkey
animals,primate,n02484975,guenon
animals,even-toed ungulate,n02437616,llama
animals,even-toed ungulate,n02422106,hartebeest
animals,even-toed ungulate,n02397096,warthog
animals,even-toed ungulate,n02403003,ox
animals,carnivore,n02111889,samoyed
animals,carnivore,n02123394,persian cat
animals,carnivore,n02443484,black-footed ferret
animals,carnivore,n02132136,brown bear
artifacts,musical instrument,n02804610,bassoon
artifacts,musical instrument,n04311174,steel drum
artifacts,musical instrument,n03452741,grand piano
artifacts,musical instrument,n04141076,sax
artifacts,fastener,n03075370,combination lock
artifacts,fastener,n03804744,nail
artifacts,fastener,n03874599,padlock
artifacts,fastener,n02910353,buckle
artifacts,wheeled vehicle,n04037443,racer
artifacts,wheeled vehicle,n04285008,sports car
artifacts,wheeled vehicle,n03977966,police van
artifacts,wheeled vehicle,n03599486,jinrikisha
artifacts,watercraft,n03673027,liner
artifacts,watercraft,n03344393,fireboat
artifacts,watercraft,n04347754,submarine
artifacts,watercraft,n02981792,catamaran
artifacts,vessel,n04579145,whiskey jug
artifacts,vessel,n02823428,beer bottle
artifacts,vessel,n02815834,beaker
artifacts,vessel,n03786901,mortar
artifacts,tool,n03970156,plunger
artifacts,tool,n04154565,screwdriver
artifacts,tool,n03954731,plane
artifacts,tool,n03481172,hammer
artifacts,cooking utensil,n03133878,crock pot
artifacts,cooking utensil,n04398044,teapot
artifacts,cooking utensil,n03063689,coffeepot
artifacts,cooking utensil,n04270147,spatula
artifacts,electronic equipment,n02988304,cd player
artifacts,electronic equipment,n03857828,oscilloscope
artifacts,electronic equipment,n03782006,monitor
artifacts,electronic equipment,n03085013,computer keyboard
artifacts,ball,n04254680,soccer ball
artifacts,ball,n04118538,rugby ball
artifacts,ball,n02802426,basketball
artifacts,ball,n04023962,punching bag
artifacts,furniture,n04344873,day bed
artifacts,furniture,n03125729,cradle
artifacts,furniture,n03290653,entertainment center
artifacts,furniture,n03376595,folding chair
artifacts,home appliance,n03584829,iron
artifacts,home appliance,n03297495,espresso maker
artifacts,home appliance,n04554684,washer
artifacts,home appliance,n04070727,refrigerator
artifacts,headdress,n03124170,cowboy hat
artifacts,headdress,n03787032,mortarboard
artifacts,headdress,n04209133,shower cap
artifacts,headdress,n04259630,sombrero
artifacts,garment,n04325704,stole
artifacts,garment,n04370456,sweatshirt
artifacts,garment,n02667093,abaya
artifacts,garment,n04136333,sarong
artifacts,building,n03457902,greenhouse
artifacts,building,n03781244,monastery
artifacts,building,n03661043,library
artifacts,building,n03788195,mosque
artifacts,shop,n04443257,tobacco shop
artifacts,shop,n02927161,butcher shop
artifacts,shop,n02776631,bakery
artifacts,shop,n04462240,toyshop
artifacts,barrier,n04604644,worm fence
artifacts,barrier,n03930313,picket fence
artifacts,barrier,n03459775,grille
artifacts,barrier,n03000134,chainlink fence
"""
CATEGORIES = tuple(Category(*line.split(",")) for line in _TABLE.splitlines())
